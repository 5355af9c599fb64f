"""SigLIP 2, the backbone: photos and texts as unit vectors in one space."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import interpolate, linear, normalize

from cutline_models.pixels.regions import REGIONS
from cutline_models.pixels.siglip_text import TextTower
from cutline_models.pixels.tower import FeedForward, Tower, attend, patches, resampled
from cutline_models.runtime.checkpoints import Checkpoint
from cutline_models.runtime.device import Device
from cutline_models.runtime.stored import Stored


class Siglip:
    def __init__(self, checkpoint: Checkpoint, device: Device, student: Path | None = None) -> None:
        """Without a `student`, a claim is padded as a caption is."""
        self._device = device
        self._vision = VisionTower(checkpoint, Stored(checkpoint, device))
        self.text = TextTower(checkpoint, Stored(checkpoint, device))
        self.side, self.width = checkpoint.side, self._vision.width
        learned = load_file(student) if student else {}
        self._student = {
            name: each.to(device.target, device.dtype) for name, each in learned.items()
        }
        # A CPU is fastest when a chunk's activations stay in its cache. One photo at a time also
        # keeps a photo's embedding free of its batch.
        self._photo_chunk, self._text_chunk = (256, 1024) if device.is_gpu else (1, 8)

    @torch.inference_mode()
    def embed_photos(
        self, squares: Sequence[NDArray[np.uint8]], grid: int | None = None
    ) -> NDArray[np.float16]:
        """One embedding for each of a photo's `REGIONS`, all from one pass through the tower.

        With a `grid`, each photo is first scaled down to so many patches along a side.
        """
        chunks = (
            squares[at : at + self._photo_chunk] for at in range(0, len(squares), self._photo_chunk)
        )
        pixels = (self._device.pixel_values(list(chunk), [0.5] * 3, [0.5] * 3) for chunk in chunks)
        return _unit([self._vision(each, grid) for each in pixels])

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> NDArray[np.float16]:
        chunks = self._chunks(texts, self._text_chunk)
        return _unit([self.text.padded(chunk) for chunk in chunks])

    @torch.inference_mode()
    def embed_claims(self, prompts: Sequence[str]) -> NDArray[np.float16]:
        if not self._student:
            return self.embed_texts(prompts)
        chunks = self._chunks(prompts, 8 * self._text_chunk)
        return _unit([self.text.unpadded(chunk, self._student) for chunk in chunks])

    def _chunks(self, texts: Sequence[str], size: int) -> list[list[list[int]]]:
        tokens = self.text.tokens(texts)
        return [tokens[start : start + size] for start in range(0, len(tokens), size)]


class VisionTower:
    def __init__(self, checkpoint: Checkpoint, weights: Stored) -> None:
        config = checkpoint.config["vision_config"]
        self._patch: int = config.get("patch_size", 16)
        self._embed = weights.linear("vision_model.embeddings.patch_embedding")
        self._tower = Tower(weights, "vision_model", config)
        self._norm = weights.norm("vision_model.post_layernorm")
        head = "vision_model.head"
        self._query, *self._key_and_value = zip(
            *(weights[f"{head}.attention.in_proj_{kind}"].chunk(3) for kind in ("weight", "bias")),
            strict=True,
        )
        self._probe = linear(weights[f"{head}.probe"], *self._query)
        self._outward = weights.linear(f"{head}.attention.out_proj")
        self._feed = FeedForward(weights, f"{head}.layernorm", f"{head}.mlp")
        self._grid = checkpoint.side // self._patch
        self._layout = cache(self._lay_out)
        self.width: int = self._probe.shape[-1]

    def __call__(self, pixels: Tensor, grid: int | None = None) -> Tensor:
        """The model's own attention pooling runs once for each region, blind beyond it."""
        if grid:
            side = grid * self._patch
            pixels = interpolate(pixels.float(), side, mode="bilinear", antialias=True).to(pixels)
        positions, inside = self._layout(grid or self._grid)
        tokens = self._embed(patches(pixels, self._patch)) + positions
        tokens = self._norm(self._tower(tokens))
        key, value = (linear(tokens, *each) for each in self._key_and_value)
        probes = self._probe.expand(len(tokens), len(REGIONS), -1)
        return self._feed(self._outward(attend(probes, key, value, self._tower.heads, inside)))

    def _lay_out(self, grid: int) -> tuple[Tensor, Tensor]:
        """Each patch's position embedding, and which patches each region holds."""
        positions = self._tower.positions
        return resampled(positions, grid), _inside(grid).to(positions.device)


def _inside(grid: int) -> Tensor:
    centres = (torch.arange(grid) + 0.5) / grid
    y, x = (axis.flatten() for axis in torch.meshgrid(centres, centres, indexing="ij"))
    return torch.stack(
        [
            (x >= left) & (y >= top) & (x <= right) & (y <= bottom)
            for left, top, right, bottom in REGIONS
        ]
    )


def _unit(chunks: list[Tensor]) -> NDArray[np.float16]:
    return normalize(torch.cat(chunks).float(), dim=-1).half().cpu().numpy()
