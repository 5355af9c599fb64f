"""The judge's network: DeBERTa-v3 with a low-rank adaptation and two heads.

Beside transformers' own DeBERTa it projects the relative positions once instead of for each batch,
multiplies in int8 where that is faster, and leaves the embedding table, which is two thirds of the
model, on disk.
"""

import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from cutline_models.runtime.checkpoints import Checkpoint
from cutline_models.runtime.device import Device
from cutline_models.runtime.linear import Linear, linear
from cutline_models.runtime.stored import Stored

LONGEST = 320
"""Tokens in a pair."""
PRODUCTS = {
    "attend": [f"attention.self.{each}_proj" for each in ("query", "key", "value")],
    "mix": ["attention.output.dense"],
    "widen": ["intermediate.dense"],
    "narrow": ["output.dense"],
}
"""A layer's linear maps, with the checkpoint's names for their parts."""

Weights = Mapping[str, Tensor]
"""What is learned: `LAYER.PRODUCT.down` and `.up`, and the heads `relation` and `tokens`."""

_SEPARATOR = 2
_TABLE = "deberta.embeddings.word_embeddings.weight"


class Network:
    def __init__(self, checkpoint: Checkpoint, device: Device, merged: Weights) -> None:
        """The adaptation in `merged` is folded into the layers, where it costs nothing."""
        self.device, self._config = device, checkpoint.config
        self.depth: int = self._config["num_hidden_layers"]
        self._heads: int = self._config["num_attention_heads"]
        self._stored = Stored(checkpoint, device)
        self._table = self._stored.table(_TABLE, torch.float32)
        self.base = {
            f"{name}.{part}": self._joined([source], part).to(device.target)
            for name, source in self._sources().items()
            for part in ("weight", "bias")
        }
        table = self._joined(["deberta.encoder.rel_embeddings"], "weight")
        offsets = self._norm("offsets", table.to(device.target))[self._buckets(len(table) // 2)]
        self.products: dict[str, Linear] = {}
        self._positions: list[Tensor] = []
        for layer in range(self.depth):
            for product, parts in PRODUCTS.items():
                name = f"{layer}.{product}"
                sources = [f"deberta.encoder.layer.{layer}.{part}" for part in parts]
                weight, bias = (self._joined(sources, part) for part in ("weight", "bias"))
                if product == "attend":
                    self._positions.append(self._project(offsets, weight, bias))
                if f"{name}.up" in merged:
                    weight.addmm_(merged[f"{name}.up"].float(), merged[f"{name}.down"].float())
                self.products[name] = self._linear(name, weight, bias)
        del self._stored  # Its mapping holds every page that was read.

    def __call__(self, ids: Tensor, weights: Weights) -> tuple[Tensor, Tensor]:
        """From pairs padded with zeros, the logits of each pair's relation and of each token."""
        target = self.device.target
        rows = self._norm("words", self._table(ids.to(target)))
        padding = torch.where(ids == 0, -1e4, 0.0).to(target, self.device.dtype)[:, None, None]
        for layer in range(self.depth):
            seen = self._attend(layer, self._product(f"{layer}.attend", rows, weights), padding)
            rows = self._norm(f"{layer}.mixed", rows + self._product(f"{layer}.mix", seen, weights))
            wide = functional.gelu(self._product(f"{layer}.widen", rows, weights))
            rows = self._norm(
                f"{layer}.out", rows + self._product(f"{layer}.narrow", wide, weights)
            )
        pooled = functional.gelu(_affine(self.base, "pooler", rows[:, 0]))
        # The pooler has learned to keep only what inference needs, so the post's tokens join it.
        post = ((ids == _SEPARATOR).cumsum(1) == 1).to(rows)[..., None]
        summary = torch.cat([pooled, (rows * post).sum(1) / post.sum(1)], 1)
        return _affine(weights, "relation", summary), _affine(weights, "tokens", rows)

    def _attend(self, layer: int, projected: Tensor, padding: Tensor) -> Tensor:
        """Words attend to words, to the offsets of words, and from the offsets of words."""
        size, length = projected.shape[:2]
        parts = projected.unflatten(2, (3, self._heads, -1)).permute(2, 3, 0, 1, 4).contiguous()
        query, key, value = parts.unbind()
        by_query, by_key = self._positions[layer][..., LONGEST - length : LONGEST + length - 1]
        shape = self._heads, size, length, -1
        to_offset = _skew((query.flatten(1, 2) @ by_key).view(shape))
        from_offset = _skew((key.flatten(1, 2) @ by_query.flip(-1)).view(shape))
        scores: Tensor = query @ key.mT + to_offset + from_offset.mT
        scores = scores / math.sqrt(3 * query.shape[-1]) + padding.transpose(0, 1)
        return torch.matmul(scores.softmax(-1), value).permute(1, 2, 0, 3).flatten(2)

    def _product(self, name: str, rows: Tensor, weights: Weights) -> Tensor:
        rows = rows.to(self.device.dtype)
        result = self._frozen(name, rows)
        if f"{name}.up" not in weights:
            return result
        down, up = (weights[f"{name}.{part}"].to(rows.dtype) for part in ("down", "up"))
        return torch.addmm(result.flatten(0, 1), rows.flatten(0, 1) @ down.T, up.T).view_as(result)

    def _frozen(self, name: str, rows: Tensor) -> Tensor:
        return self.products[name](rows)

    def _linear(self, name: str, weight: Tensor, bias: Tensor) -> Linear:
        return linear(name, weight, bias, self.device, int8=self._stored.int8)

    def _project(self, offsets: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """The offsets' queries and keys, by head. The adaptation leaves them alone."""
        both = functional.linear(offsets, weight.to(offsets), bias.to(offsets))
        by_head: Tensor = both.unflatten(1, (3, self._heads, -1))[:, :2].permute(1, 2, 3, 0)
        return by_head.to(self.device.dtype).contiguous()

    def _joined(self, names: Sequence[str], part: str) -> Tensor:
        return torch.cat([self._stored.stored(f"{name}.{part}") for name in names]).float()

    def _norm(self, name: str, rows: Tensor) -> Tensor:
        weight, bias = self.base[f"{name}.weight"], self.base[f"{name}.bias"]
        epsilon = self._config["layer_norm_eps"]
        return functional.layer_norm(rows, weight.shape, weight, bias, epsilon)

    def _buckets(self, count: int) -> Tensor:
        """The embedding of each offset, greatest first. Far offsets share theirs."""
        offsets, near = torch.arange(LONGEST - 1, -LONGEST, -1), count // 2
        reach = math.log((self._config["max_position_embeddings"] - 1) / near)
        far = ((offsets.abs().clamp(min=near) / near).log() / reach * (near - 1)).ceil() + near
        return torch.where(offsets.abs() <= near, offsets, far.long() * offsets.sign()) + count

    def _sources(self) -> dict[str, str]:
        norms = {"mixed": "attention.output.LayerNorm", "out": "output.LayerNorm"}
        return {
            "words": "deberta.embeddings.LayerNorm",
            "offsets": "deberta.encoder.LayerNorm",
            "pooler": "pooler.dense",
            "inference": "classifier",
        } | {
            f"{layer}.{name}": f"deberta.encoder.layer.{layer}.{part}"
            for layer in range(self.depth)
            for name, part in norms.items()
        }


def _affine(weights: Weights, name: str, rows: Tensor) -> Tensor:
    return functional.linear(rows, weights[f"{name}.weight"], weights[f"{name}.bias"])


def _skew(by_offset: Tensor) -> Tensor:
    """From a column for each offset to a column for each token, without a copy."""
    length = by_offset.shape[-2]
    flat = by_offset.flatten(-2)[..., length - 1 : length - 1 + length * (2 * length - 2)]
    return torch.unflatten(flat, -1, (length, -1))[..., :length]
