"""The transformer that both of SigLIP's towers are, run straight from the checkpoint's tensors.

Beside transformers' own, this fuses each product with the step after it, lays out the weights once
for the CPU's matrix units, and spares every start six seconds of imports.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from cutline_models.answerers.device import Device
from cutline_models.checkpoints import Checkpoint

Adapters = Mapping[str, Tensor]
"""Low-rank changes to the products, as `NAME.down` and `NAME.up`."""


class Weights:
    """A checkpoint's tensors, each read when it is asked for."""

    def __init__(self, checkpoint: Checkpoint, device: Device) -> None:
        self.device = device
        self._files: dict[str, Any] = {}
        for path in checkpoint.folder.glob("*.safetensors"):
            file = safe_open(path, "pt")
            self._files |= dict.fromkeys(file.keys(), file)

    def __getitem__(self, name: str) -> Tensor:
        tensor: Tensor = self._files[name].get_tensor(name)
        return tensor.to(self.device.place, self.device.dtype, copy=True)

    def linear(self, name: str, *parts: str) -> "Linear":
        """With `parts`, those products of one input as a single product."""
        names = [f"{name}.{part}" for part in parts] or [name]
        weight, bias = ([self[f"{n}.{kind}"] for n in names] for kind in ("weight", "bias"))
        return Linear(name, torch.cat(weight) if parts else weight[0], torch.cat(bias), self.device)

    def norm(self, name: str) -> "Norm":
        return Norm(self[f"{name}.weight"], self[f"{name}.bias"])


@dataclass(frozen=True)
class Norm:
    weight: Tensor
    bias: Tensor

    def __call__(self, rows: Tensor) -> Tensor:
        return functional.layer_norm(rows, self.weight.shape, self.weight, self.bias, 1e-6)


class Linear:
    def __init__(self, name: str, weight: Tensor, bias: Tensor, device: Device) -> None:
        weight = weight.flatten(1)
        self.name, self.shape, self._bias = name, weight.shape, bias
        self._packed = device.packs_weights
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight) if self._packed else weight

    def __call__(
        self,
        rows: Tensor,
        adapters: Adapters | None = None,
        *,
        gelu: bool = False,
        plus: Tensor | None = None,
    ) -> Tensor:
        if adapters:
            change = rows @ adapters[f"{self.name}.down"] @ adapters[f"{self.name}.up"]
            plus = change if plus is None else change + plus
        result: Tensor
        if not self._packed:
            result = functional.linear(rows, self._weight, self._bias)
            result = result if plus is None else result + plus
        elif plus is None:
            step: Any = ("gelu", [], "tanh") if gelu else ("none", [], "")
            result = torch.ops.mkldnn._linear_pointwise(rows, self._weight, self._bias, *step)
            return result
        else:
            fused = torch.ops.mkldnn._linear_pointwise.binary
            result = fused(rows, plus, self._weight, self._bias, "add")
        return functional.gelu(result, approximate="tanh") if gelu else result


class FeedForward:
    def __init__(self, weights: Weights, norm: str, name: str) -> None:
        self._norm = weights.norm(norm)
        self.widen, self.narrow = weights.linear(f"{name}.fc1"), weights.linear(f"{name}.fc2")

    def __call__(self, tokens: Tensor, adapters: Adapters | None = None) -> Tensor:
        wide = self.widen(self._norm(tokens), adapters, gelu=True)
        return self.narrow(wide, adapters, plus=tokens)


class Layer:
    def __init__(self, weights: Weights, name: str, heads: int) -> None:
        self._heads = heads
        self._norm = weights.norm(f"{name}.layer_norm1")
        self._inward = weights.linear(f"{name}.self_attn", "q_proj", "k_proj", "v_proj")
        self._outward = weights.linear(f"{name}.self_attn.out_proj")
        self._feed = FeedForward(weights, f"{name}.layer_norm2", f"{name}.mlp")
        self.products = [self._inward, self._outward, self._feed.widen, self._feed.narrow]

    def __call__(self, tokens: Tensor, mask: Tensor | None, adapters: Adapters | None) -> Tensor:
        query, key, value = self._inward(self._norm(tokens), adapters).chunk(3, -1)
        attended = attend(query, key, value, self._heads, mask)
        return self._feed(self._outward(attended, adapters, plus=tokens), adapters)


class Tower:
    def __init__(self, weights: Weights, name: str, config: Mapping[str, int]) -> None:
        self.heads = config.get("num_attention_heads", 12)
        self.positions = weights[f"{name}.embeddings.position_embedding.weight"]
        self.layers = [
            Layer(weights, f"{name}.encoder.layers.{number}", self.heads)
            for number in range(config.get("num_hidden_layers", 12))
        ]

    def __call__(
        self, tokens: Tensor, mask: Tensor | None = None, adapters: Adapters | None = None
    ) -> Tensor:
        for layer in self.layers:
            tokens = layer(tokens, mask, adapters)
        return tokens


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int, mask: Tensor | None) -> Tensor:
    """Each is by row, token and width. `mask` is true where a query may see a key."""
    query, key, value = (x.unflatten(-1, (heads, -1)).transpose(1, 2) for x in (query, key, value))
    attended = functional.scaled_dot_product_attention(query, key, value, mask)
    return attended.transpose(1, 2).flatten(2)
