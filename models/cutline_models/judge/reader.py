"""Runs the judge's network on pairs of texts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from tokenizers import Tokenizer
from torch import Tensor

from cutline_models.judge.network import LONGEST, Network, Weights
from cutline_models.judge.reading import Reading, Token
from cutline_models.runtime.checkpoints import Checkpoint
from cutline_models.runtime.device import Device
from cutline_schemas.verdict import Span

_SHOUTED = 0.6
"""The share of capitals from which a text is read in lower case, where its words are known."""


@dataclass(frozen=True)
class Encoded:
    ids: list[int]
    spans: dict[int, Span]
    """Where in the post each of its tokens is, by the token's place in the pair."""


class PairTokenizer:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._tokenizer = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a post is only text.
        self._tokenizer.enable_truncation(LONGEST)

    def __call__(self, earlier: str, post: str) -> Encoded:
        pair = self._tokenizer.encode(_calm(earlier), _calm(post))
        places = (place for place, side in enumerate(pair.sequence_ids) if side == 1)
        offsets = pair.offsets
        return Encoded(pair.ids, {place: offsets[place] for place in places})


class NetworkReader:
    def __init__(self, checkpoint: Checkpoint, weights: Weights, device: Device) -> None:
        self._tokenizer = PairTokenizer(checkpoint)
        self._network = Network(checkpoint, device, weights)
        self._heads = {
            name: each.to(device.target, torch.float32)
            for name, each in weights.items()
            if not name.endswith((".up", ".down"))
        }
        self._batch_tokens = 8192 if device.is_gpu else 768

    @torch.inference_mode()
    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[Reading]:
        encoded = [self._tokenizer(*pair) for pair in pairs]
        readings: dict[int, Reading] = {}
        for batch in batches(encoded, self._batch_tokens):
            logits = self._network(padded([encoded[index] for index in batch]), self._heads)
            chances = logits[0].double().softmax(-1).tolist(), logits[1].sigmoid().tolist()
            for index, relation, tokens in zip(batch, *chances, strict=True):
                own = (Token(span, *tokens[place]) for place, span in encoded[index].spans.items())
                readings[index] = Reading(tuple(relation), tuple(own))
        return [readings[index] for index in range(len(pairs))]


def batches(encoded: Sequence[Encoded], tokens: int) -> Iterator[list[int]]:
    """Indices of pairs of like length, with about so many tokens between them."""
    batch: list[int] = []
    for index in sorted(range(len(encoded)), key=lambda index: len(encoded[index].ids)):
        if batch and (len(batch) + 1) * len(encoded[index].ids) > tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def padded(encoded: Sequence[Encoded]) -> Tensor:
    """To a multiple of four, since the CPU's kernels are compiled for each shape."""
    length = -(-max(len(each.ids) for each in encoded) // 4) * 4
    return torch.tensor([each.ids + [0] * (length - len(each.ids)) for each in encoded])


def _calm(text: str) -> str:
    """Each character keeps its place."""
    if sum(map(str.isupper, text)) <= _SHOUTED * sum(map(str.isalpha, text)):
        return text
    return "".join(character.lower()[0] for character in text)
