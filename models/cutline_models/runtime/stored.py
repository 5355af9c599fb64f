"""A checkpoint's tensors, each read when it is asked for."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor

from cutline_models.runtime.checkpoints import Checkpoint
from cutline_models.runtime.device import Device
from cutline_models.runtime.linear import Linear, Norm, linear


class Stored:
    def __init__(self, checkpoint: Checkpoint, device: Device) -> None:
        self.device = device
        self.int8 = device.takes_int8(checkpoint)
        self._files: dict[str, tuple[Path, Any]] = {}
        for path in checkpoint.folder.glob("*.safetensors"):
            file = safe_open(path, "pt")
            self._files |= dict.fromkeys(file.keys(), (path, file))

    def __getitem__(self, name: str) -> Tensor:
        return self.stored(name).to(self.device.target, self.device.dtype, copy=True)

    def linear(self, name: str, *parts: str, norm: str = "", int8: bool = False) -> Linear:
        """With `parts`, those products of one input as a single product."""
        names = [f"{name}.{part}" for part in parts] or [name]
        weights, biases = (
            [self.stored(f"{n}.{kind}") for n in names] for kind in ("weight", "bias")
        )
        weight = torch.cat(weights) if parts else weights[0]
        before = self.norm(norm) if norm else None
        return linear(name, weight, torch.cat(biases), self.device, before, int8)

    def table(self, name: str, dtype: torch.dtype) -> Callable[[Tensor], Tensor]:
        """Looks up rows. A CPU reads them from the file each time, which spares half a gigabyte."""
        if self.device.is_gpu:
            return self.stored(name).to(self.device.target, dtype).__getitem__
        path = self._files[name][0]
        return lambda rows: safe_open(path, "pt").get_tensor(name)[rows].to(dtype)

    def norm(self, name: str) -> Norm:
        return Norm(self[f"{name}.weight"], self[f"{name}.bias"])

    def stored(self, name: str) -> Tensor:
        tensor: Tensor = self._files[name][1].get_tensor(name)
        return tensor
