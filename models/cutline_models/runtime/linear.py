"""Linear layers, fused with the step beside them where the device allows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

import torch
from torch import Tensor
from torch.nn import functional

from cutline_models.runtime.device import Device

Adapters = Mapping[str, Tensor]
"""Low-rank changes to the products, as `NAME.down` and `NAME.up`."""

_BLOCK = 128
_SMALL_BLOCK = 32
_GAIN = 2.5
"""With the block's own gain, this puts 4.5 standard deviations at the edge of int8."""
_STEPS: dict[bool, Any] = {True: ("gelu", [], "tanh"), False: ("none", [], "")}


@dataclass(frozen=True)
class Norm:
    weight: Tensor
    bias: Tensor

    def __call__(self, rows: Tensor) -> Tensor:
        return functional.layer_norm(rows, self.weight.shape, self.weight, self.bias, 1e-6)


class Linear:
    def __init__(
        self, name: str, weight: Tensor, bias: Tensor, device: Device, norm: Norm | None = None
    ) -> None:
        """The rows go through `norm` first."""
        weight = weight.flatten(1).to(device.target, device.dtype, copy=True)
        self.name, self.shape, self._norm = name, weight.shape, norm
        self._bias = bias.to(device.target, device.dtype, copy=True)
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
        """The product, then `plus`, then the activation."""
        if adapters:
            normed = self._norm(rows) if self._norm else rows
            change = normed @ adapters[f"{self.name}.down"] @ adapters[f"{self.name}.up"]
            plus = change if plus is None else change + plus
        if plus is None:
            return self._product(rows, gelu)
        result = self._product(rows, False).add_(plus)
        return _gelu(result) if gelu else result

    def _product(self, rows: Tensor, gelu: bool) -> Tensor:
        rows = self._norm(rows) if self._norm else rows
        if self._packed:
            product = torch.ops.mkldnn._linear_pointwise
            return cast(Tensor, product(rows, self._weight, self._bias, *_STEPS[gelu]))
        result = functional.linear(rows, self._weight, self._bias)
        return _gelu(result) if gelu else result


class Int8Linear(Linear):
    """A product in int8, at twice the speed of the device's floats. It needs no calibration.

    A few channels of a row are huge, which ruins a plain rounding. So the rows and the weights are
    both turned by a Hadamard matrix: the product stays, and the channels come out alike. Rows that
    a norm has just made have a known scale, and each other row is scaled by its largest channel.
    """

    def __init__(
        self, name: str, weight: Tensor, bias: Tensor, device: Device, norm: Norm | None = None
    ) -> None:
        self.name, self.shape, self._norm = name, weight.shape, norm
        self._block = _BLOCK if norm else _SMALL_BLOCK
        weight, self._bias = weight.float(), bias.to(torch.float32, copy=True)
        if norm:
            self._bias += weight @ norm.bias.float()
            weight = weight * norm.weight.float()
        turned = (weight.view(-1, self._block) @ _hadamard(self._block, weight.dtype)).view_as(
            weight
        )
        steps = _largest(turned) / device.int8_weight_limit
        rounded = turned.div_(steps).round_().to(torch.int8)
        self._weight = torch.ops.onednn.qlinear_prepack(rounded, None)
        self._scales = steps.flatten(), torch.zeros(len(weight), dtype=torch.long)

    def _product(self, rows: Tensor, gelu: bool) -> Tensor:
        rows = functional.layer_norm(rows, self.shape[1:], eps=1e-6) if self._norm else rows
        turned = (rows.reshape(-1, self._block) @ _hadamard(self._block, rows.dtype)).view_as(rows)
        if self._norm:
            return self._rounded_product(turned.clamp_(-127, 127), self._bias, gelu)
        steps = _largest(turned) / 127
        result = self._rounded_product(turned.div_(steps), None, False)
        result = torch.addcmul(self._bias, result, steps, out=result)
        return _gelu(result) if gelu else result

    def _rounded_product(self, rows: Tensor, bias: Tensor | None, gelu: bool) -> Tensor:
        # oneDNN has fast kernels only for unsigned inputs.
        levels = rows.round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        inputs = levels, 1 / (_GAIN**2 * self._block), 128
        result: Tensor = torch.ops.onednn.qlinear_pointwise(
            *inputs, self._weight, *self._scales, bias, 1.0, 0, rows.dtype, *_STEPS[gelu]
        )
        return result


def linear(
    name: str,
    weight: Tensor,
    bias: Tensor,
    device: Device,
    norm: Norm | None = None,
    int8: bool = False,
) -> Linear:
    """In int8 if that is allowed and pays. Beside bf16, finding each row's scale costs as much."""
    pays = norm or device.dtype == torch.float32
    kind = Int8Linear if int8 and pays and weight.shape[1] % _BLOCK == 0 else Linear
    return kind(name, weight, bias, device, norm)


def _largest(rows: Tensor) -> Tensor:
    return rows.amax(-1, True).maximum(-rows.amin(-1, True)).clamp_(min=1e-12)


@cache
def _hadamard(size: int, dtype: torch.dtype) -> Tensor:
    matrix = torch.tensor([[_GAIN]])
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1, 1], [1, -1]]), matrix)
    return matrix.to(dtype)


def _gelu(rows: Tensor) -> Tensor:
    """In bf16 on a CPU the exact form is four times as fast, and differs by less than rounding."""
    exact = rows.is_cpu and rows.dtype == torch.bfloat16
    return functional.gelu(rows, approximate="none" if exact else "tanh")
