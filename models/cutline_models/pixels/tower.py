"""The transformer of SigLIP and DINOv2, with faster linear layers than transformers' own.

It runs straight from the checkpoint's tensors, which spares every start six seconds of imports.
"""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from cutline_models.runtime.linear import Adapters
from cutline_models.runtime.stored import Stored

DELICATE_LAYERS = 2
"""The first layers stay out of int8: their rounding grows into a tenth of the embedding."""


class FeedForward:
    def __init__(self, weights: Stored, norm: str, name: str, int8: bool = False) -> None:
        self.widen = weights.linear(f"{name}.fc1", norm=norm, int8=int8)
        self.narrow = weights.linear(f"{name}.fc2", int8=int8)

    def __call__(self, tokens: Tensor, adapters: Adapters | None = None) -> Tensor:
        return self.narrow(self.widen(tokens, adapters, gelu=True), adapters, plus=tokens)


class Layer:
    def __init__(self, weights: Stored, name: str, heads: int, int8: bool) -> None:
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
    def __init__(self, weights: Stored, name: str, config: Mapping[str, int]) -> None:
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


def resampled(positions: Tensor, grid: int) -> Tensor:
    """A square of patches' position embeddings, for a square with another number of patches."""
    square = positions.float().T.unflatten(1, (round(len(positions) ** 0.5), -1))
    scaled = functional.interpolate(square[None], (grid, grid), mode="bicubic")
    return scaled[0].flatten(1).T.to(positions)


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
