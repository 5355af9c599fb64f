"""DINOv2 on Cutline's own transformer: the features from which a photo is found again."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cutline_models.pixels.tower import Tower, patches, resampled
from cutline_models.runtime.checkpoints import Checkpoint
from cutline_models.runtime.device import Device
from cutline_models.runtime.stored import Stored

_MEAN, _DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
_NAMES = {
    "model.": "",
    "position_embedding.weight": "position_embeddings",
    "layers": "layer",
    "layer_norm": "norm",
    "self_attn.q_proj": "attention.attention.query",
    "self_attn.k_proj": "attention.attention.key",
    "self_attn.v_proj": "attention.attention.value",
    "self_attn.out_proj": "attention.output.dense",
}
_SCALES = {".attention.output.dense.": "layer_scale1", ".mlp.fc2.": "layer_scale2"}


class Dinov2:
    def __init__(self, checkpoint: Checkpoint, device: Device, side: int) -> None:
        weights = _Renamed(checkpoint, device)
        self._device = device
        self._patch: int = checkpoint.config["patch_size"]
        self._embed = weights.linear("embeddings.patch_embeddings.projection")
        self._tower = Tower(weights, "model", checkpoint.config)
        self._norm = weights.norm("layernorm")
        positions = self._tower.positions
        self._first = weights["embeddings.cls_token"] + positions[:, :1]
        self._positions = resampled(positions[0, 1:], side // self._patch)

    @torch.inference_mode()
    def __call__(self, squares: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        """For each grey square, its class token and then the mean of its patches' tokens."""
        pixels = self._device.pixel_values([each[..., None] for each in squares], _MEAN, _DEVIATION)
        tokens = self._embed(patches(pixels, self._patch)) + self._positions
        tokens = torch.cat([self._first.expand(len(tokens), -1, -1), tokens], 1)
        tokens = self._norm(self._tower(tokens)).float()
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], 1).cpu().numpy()


class _Renamed(Stored):
    """By SigLIP's names, with each layer scale multiplied into the product before it."""

    def stored(self, name: str) -> Tensor:
        for ours, theirs in _NAMES.items():
            name = name.replace(ours, theirs)
        tensor = super().stored(name)
        for product, scale in _SCALES.items():
            if product in name:
                factors = super().stored(f"{name.partition(product)[0]}.{scale}.lambda1")
                return tensor * (factors[:, None] if tensor.ndim == 2 else factors)
        return tensor
