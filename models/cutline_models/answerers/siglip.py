"""SigLIP 2, the backbone: photos and texts as unit vectors in one space."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch.nn.functional import normalize
from transformers import SiglipModel

from cutline_models.answerers.device import Device
from cutline_models.checkpoints import Checkpoint
from cutline_models.regions import REGIONS


class Siglip:
    def __init__(self, checkpoint: Checkpoint, device: Device) -> None:
        model = SiglipModel.from_pretrained(checkpoint.folder, dtype=device.dtype)
        model = torch.nn.Module.to(model, device.place).eval()
        self._device = device
        self._vision = model.vision_model
        self._text = model.text_model
        self.side: int = model.config.vision_config.image_size
        self.width: int = model.config.vision_config.hidden_size
        self._outside = _outside(self.side // model.config.vision_config.patch_size).to(
            device.place
        )
        # The text tower was trained on lower case, padded to its full length, with no mask.
        # With anything else its embeddings are little better than those of unrelated texts.
        length = model.config.text_config.max_position_embeddings
        self._tokenizer = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(length)
        self._tokenizer.enable_padding(length=length, pad_id=self._tokenizer.token_to_id("<pad>"))
        # A CPU is fastest when a chunk's activations stay in its cache.
        self._photo_chunk, self._text_chunk = (256, 1024) if device.is_gpu else (8, 32)

    @torch.inference_mode()
    def embed_photos(self, squares: Sequence[NDArray[np.uint8]]) -> NDArray[np.float16]:
        """One embedding for each of a photo's `REGIONS`, all from one pass through the tower."""
        embeddings = []
        for start in range(0, len(squares), self._photo_chunk):
            chunk = list(squares[start : start + self._photo_chunk])
            pixels = self._device.pixel_values(chunk, [0.5] * 3, [0.5] * 3)
            hidden = self._vision.encoder(self._vision.embeddings(pixels)).last_hidden_state
            embeddings.append(self._pool(self._vision.post_layernorm(hidden)))
        return _unit(embeddings)

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> NDArray[np.float16]:
        encodings = self._tokenizer.encode_batch_fast([text.lower() for text in texts])
        tokens = self._device.put(np.array([encoding.ids for encoding in encodings]))
        return _unit([self._text(chunk).pooler_output for chunk in tokens.split(self._text_chunk)])

    def _pool(self, patches: torch.Tensor) -> torch.Tensor:
        """The model's own attention pooling, once for each region, blind to what lies outside."""
        head = self._vision.head
        probes = head.probe.expand(len(patches), len(REGIONS), -1)
        pooled, _ = head.attention(
            probes, patches, patches, attn_mask=self._outside, need_weights=False
        )
        result: torch.Tensor = pooled + head.mlp(head.layernorm(pooled))
        return result


def _outside(grid: int) -> torch.Tensor:
    centres = (torch.arange(grid) + 0.5) / grid
    y, x = (axis.flatten() for axis in torch.meshgrid(centres, centres, indexing="ij"))
    return torch.stack(
        [
            (x < left) | (y < top) | (x > right) | (y > bottom)
            for left, top, right, bottom in REGIONS
        ]
    )


def _unit(chunks: list[torch.Tensor]) -> NDArray[np.float16]:
    return normalize(torch.cat(chunks).float(), dim=-1).half().cpu().numpy()
