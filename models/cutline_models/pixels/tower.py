"""The transformer of SigLIP and DINOv2, with faster linear layers than transformers' own.

It runs straight from the checkpoint's tensors, which spares every start six seconds of imports.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from cutline_models.pixels.linear import BLOCK, Adapters, Int8Linear, Linear, Norm
from cutline_models.runtime.checkpoints import Checkpoint
from cutline_models.runtime.device import Device

DELICATE_LAYERS = 2
"""The first layers stay out of int8: their rounding grows into a tenth of the embedding."""


class Weights:
    """A checkpoint's tensors, each read when it is asked for."""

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
        made = name, torch.cat(weights) if parts else weights[0], torch.cat(biases), self.device
        # Beside bf16, finding each row's scale costs about what int8 saves.
        pays = norm or self.device.dtype == torch.float32
        kind = Int8Linear if int8 and pays and weights[0].shape[1] % BLOCK == 0 else Linear
        return kind(*made, self.norm(norm) if norm else None)

    def table(self, name: str) -> Callable[[Tensor], Tensor]:
        """Looks up rows. A CPU reads them from the file each time, which spares half a gigabyte."""
        if self.device.is_gpu:
            return self[name].__getitem__
        path, dtype = self._files[name][0], self.device.dtype
        return lambda rows: safe_open(path, "pt").get_tensor(name)[rows].to(dtype)

    def norm(self, name: str) -> Norm:
        return Norm(self[f"{name}.weight"], self[f"{name}.bias"])

    def stored(self, name: str) -> Tensor:
        tensor: Tensor = self._files[name][1].get_tensor(name)
        return tensor


class FeedForward:
    def __init__(self, weights: Weights, norm: str, name: str, int8: bool = False) -> None:
        self.widen = weights.linear(f"{name}.fc1", norm=norm, int8=int8)
        self.narrow = weights.linear(f"{name}.fc2", int8=int8)

    def __call__(self, tokens: Tensor, adapters: Adapters | None = None) -> Tensor:
        return self.narrow(self.widen(tokens, adapters, gelu=True), adapters, plus=tokens)


class Layer:
    def __init__(self, weights: Weights, name: str, heads: int, int8: bool) -> None:
        self._heads = heads
        self._inward = weights.linear(
            f"{name}.self_attn", "q_proj", "k_proj", "v_proj", norm=f"{name}.layer_norm1", int8=int8
        )
        self._outward = weights.linear(f"{name}.self_attn.out_proj", int8=int8)
        self._feed = FeedForward(weights, f"{name}.layer_norm2", f"{name}.mlp", int8)
        self.products = [self._inward, self._outward, self._feed.widen, self._feed.narrow]

    def __call__(self, tokens: Tensor, mask: Tensor | None, adapters: Adapters | None) -> Tensor:
        query, key, value = self._inward(tokens, adapters).chunk(3, -1)
        attended = attend(query, key, value, self._heads, mask)
        return self._feed(self._outward(attended, adapters, plus=tokens), adapters)


class Tower:
    def __init__(self, weights: Weights, name: str, config: Mapping[str, int]) -> None:
        self.heads = config.get("num_attention_heads", 12)
        self.positions = weights[f"{name}.embeddings.position_embedding.weight"]
        self.layers = [
            Layer(
                weights,
                f"{name}.encoder.layers.{n}",
                self.heads,
                weights.int8 and n >= DELICATE_LAYERS,
            )
            for n in range(config.get("num_hidden_layers", 12))
        ]

    def __call__(
        self, tokens: Tensor, mask: Tensor | None = None, adapters: Adapters | None = None
    ) -> Tensor:
        for layer in self.layers:
            tokens = layer(tokens, mask, adapters)
        return tokens


def patches(pixels: Tensor, size: int) -> Tensor:
    """From photo, channel, row and column to photo, patch and the patch's values."""
    squares = pixels.unfold(2, size, size).unfold(3, size, size).permute(0, 2, 3, 1, 4, 5)
    return squares.flatten(3).flatten(1, 2)


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int, mask: Tensor | None) -> Tensor:
    """Each is by row, token and width. `mask` is true where a query may see a key."""
    query, key, value = (x.unflatten(-1, (heads, -1)).transpose(1, 2) for x in (query, key, value))
    if query.is_cpu and query.dtype == torch.bfloat16:
        # For sequences this short, two plain products take half the time of the fused kernel.
        logits = query.contiguous().mul(query.shape[-1] ** -0.5) @ key.contiguous().mT
        logits = (
            logits if mask is None else logits.add_(torch.where(mask, 0, -torch.inf).to(logits))
        )
        attended = logits.softmax(-1) @ value.contiguous()
    else:
        attended = functional.scaled_dot_product_attention(query, key, value, mask)
    return attended.transpose(1, 2).flatten(2)
