"""Fits the judge's adaptation and heads to labelled pairs."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any

import structlog
import torch
from torch import Tensor
from torch.nn import functional

from cutline_models.judge.network import PRODUCTS, Network, Weights
from cutline_models.judge.reader import Encoded, PairTokenizer, batches, padded
from cutline_models.judge.reading import Relation
from cutline_models.runtime.checkpoints import Checkpoint
from cutline_models.runtime.device import Device
from cutline_models.runtime.linear import Linear
from cutline_models.spans import overlaps
from cutline_models.training.judge.pairs import Pair

log = structlog.get_logger()

RANK = 16
ADAPTED_LAYERS = 8
RATE = 3e-4
_UP_RATE = 4
_FAST = ".up", "relation.weight"
"""What starts at or near zero learns faster, as in LoRA+."""
_BATCH_TOKENS = 640
_SMOOTHING = 0.01
_TOKEN_WEIGHT = 0.08


class Learner(Network):
    """Its layers do not change, so both passes can use the device's fastest products."""

    def __init__(self, checkpoint: Checkpoint, device: Device) -> None:
        self._backward: dict[str, Linear] = {}
        super().__init__(checkpoint, device, {})

    def _linear(self, name: str, weight: Tensor, bias: Tensor) -> Linear:
        turned = weight.T.contiguous()
        self._backward[name] = super()._linear(name, turned, torch.zeros(len(turned)))
        return super()._linear(name, weight, bias)

    def _frozen(self, name: str, rows: Tensor) -> Tensor:
        result: Tensor = _Frozen.apply(rows, self.products[name], self._backward[name])
        return result


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, product: Linear, transposed: Linear) -> Tensor:
        context.transposed = transposed
        return product(rows)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed(gradients[0].contiguous()), None, None


def first_weights(network: Learner, labels: dict[str, int]) -> dict[str, Tensor]:
    """No change to the layers, and each relation scored as the nearest one of inference."""
    generator, weights = torch.Generator().manual_seed(0), {}
    for layer in range(network.depth)[-ADAPTED_LAYERS:]:
        for name in (f"{layer}.{product}" for product in PRODUCTS):
            outputs, inputs = network.products[name].shape
            weights[f"{name}.down"] = torch.randn(RANK, inputs, generator=generator) / inputs**0.5
            weights[f"{name}.up"] = torch.zeros(outputs, RANK)
    nearest = [labels[name] for name in ("contradiction", "entailment", *["neutral"] * 3)]
    head, bias = (network.base[f"inference.{part}"][nearest] / 2 for part in ("weight", "bias"))
    weights["relation.weight"] = torch.cat([head, torch.zeros_like(head)], 1)
    weights["relation.bias"] = bias
    weights["tokens.weight"] = torch.zeros(2, head.shape[1])
    return weights | {"tokens.bias": torch.tensor([-1.5, -3.0])}


def learn(
    network: Learner, tokenizer: PairTokenizer, start: Weights, pairs: Sequence[Pair], rate: float
) -> dict[str, Tensor]:
    """One pass over the pairs, in a seeded order."""
    weights = {
        name: each.to(network.device.target, torch.float32, copy=True).requires_grad_()
        for name, each in start.items()
    }
    encoded = [tokenizer(pair.earlier, pair.post) for pair in pairs]
    steps = list(batches(encoded, _BATCH_TOKENS))
    Random(0).shuffle(steps)
    groups = [
        {"params": [each], "lr": rate * (_UP_RATE if name.endswith(_FAST) else 1)}
        for name, each in weights.items()
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    warm = math.ceil(len(steps) * 0.04)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warm, 1 - step / len(steps))
    )
    losses = []
    for step, batch in enumerate(steps, 1):
        own = [encoded[index] for index in batch]
        loss = _loss(*network(padded(own), weights), own, [pairs[index] for index in batch])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        losses.append(loss.item())
        if step % 50 == 0:
            log.info("training", step=step, of=len(steps), loss=round(sum(losses[-50:]) / 50, 3))
    return {name: each.detach().cpu() for name, each in weights.items()}


def _loss(
    relations: Tensor, tokens: Tensor, encoded: Sequence[Encoded], pairs: Sequence[Pair]
) -> Tensor:
    """A pair is right if any relation of its label is. Tokens count only where they are marked."""
    allowed = torch.tensor([[each in pair.label for each in Relation] for pair in pairs])
    chances = relations.log_softmax(-1)
    right = chances.masked_fill(~allowed.to(chances.device), -math.inf).logsumexp(-1)
    truth, known = torch.zeros(2, *tokens.shape).unbind()
    for row, (pair, own) in enumerate(zip(pairs, encoded, strict=True)):
        for head, spans in enumerate((pair.false, pair.dating)):
            if spans is not None:
                inside = [overlaps(token, *spans) for token in own.spans.values()]
                known[row, list(own.spans), head] = 1
                truth[row, list(own.spans), head] = torch.tensor(inside, dtype=torch.float32)
    marks = functional.binary_cross_entropy_with_logits(
        tokens, truth.to(tokens.device), known.to(tokens.device), reduction="sum"
    )
    return _TOKEN_WEIGHT * marks / len(pairs) - right.mean() - _SMOOTHING * chances.mean()
