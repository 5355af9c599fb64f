"""SigLIP 2's text tower: as it was trained for captions, and without its padding for claims."""

from collections.abc import Sequence

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from cutline_models.pixels.tower import Tower
from cutline_models.runtime.checkpoints import Checkpoint
from cutline_models.runtime.linear import Adapters
from cutline_models.runtime.stored import Stored

OPENING = 2
"""The tokens of "a photo", with which every claim's prompt starts. A student skips them."""
CLOSERS = 2
"""Learned tokens that stand in for the opening and for all the padding."""


class TextTower:
    def __init__(self, checkpoint: Checkpoint, weights: Stored) -> None:
        self._device = weights.device
        self._tower = Tower(weights, "text_model", checkpoint.config["text_config"])
        self._words = weights.table(
            "text_model.embeddings.token_embedding.weight", weights.device.dtype
        )
        self._norm = weights.norm("text_model.final_layer_norm")
        self._head = weights["text_model.head.weight"], weights["text_model.head.bias"]
        self.length = len(self._tower.positions)
        self._tokenizer = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(self.length)
        self._tokenizer.no_padding()
        self._pad = self._tokenizer.token_to_id("<pad>") or 0

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        encodings = self._tokenizer.encode_batch_fast([text.lower() for text in texts])
        return [encoding.ids for encoding in encodings]

    def padded(self, texts: Sequence[list[int]]) -> Tensor:
        """The tower was trained on lower case, padded to its full length, with no mask.

        It does its thinking in the pads: with fewer, its embeddings are those of unrelated texts.
        """
        ids = np.array([text + [self._pad] * (self.length - len(text)) for text in texts])
        hidden = self._tower(self._words(self._device.put(ids)) + self._tower.positions)
        return functional.linear(self._norm(hidden[:, -1]), *self._head)

    def unpadded(self, texts: Sequence[list[int]], student: Adapters) -> Tensor:
        """What `padded` would give, by a student's estimate. Several texts share each row."""
        ids, places, owners, ends = map(self._device.put, _pack(texts, self.length))
        positions = torch.cat([self._tower.positions, student["closers"]])
        tokens = self._words(ids) * (places < self.length)[..., None] + positions[places]
        apart = (owners[:, :, None] == owners[:, None, :])[:, None]
        hidden = self._tower(tokens, apart, student).flatten(0, 1)[ends]
        return functional.linear(self._norm(hidden), student["head"], student["head_bias"])

    def untrained_student(self, rank: int) -> dict[str, Tensor]:
        """It starts as the tower itself, with the first token and the last pad kept."""
        kept = self._device.put(np.array([self.tokens(["a"])[0][0], self._pad]))
        closers = self._words(kept) + self._tower.positions[[0, -1]]
        student = {"closers": closers, "head": self._head[0], "head_bias": self._head[1]}
        generator = torch.Generator().manual_seed(0)
        for product in (each for layer in self._tower.layers for each in layer.products):
            outputs, inputs = product.shape
            down = torch.randn(inputs, rank, generator=generator) / inputs**0.5
            student |= {
                f"{product.name}.down": down,
                f"{product.name}.up": torch.zeros(rank, outputs),
            }
        return {
            name: value.to(self._device.target, torch.float32, copy=True)
            for name, value in student.items()
        }


def _pack(texts: Sequence[list[int]], length: int) -> list[np.ndarray]:
    """For each token its id, its place in its text and its text; then where each text ends.

    A closer's place lies past `length`. Long texts go first, each to the first row with room.
    """
    texts = [text[OPENING:length] for text in texts]
    ids, places, owners = np.zeros((3, len(texts), length), np.int64)
    ends, filled = np.zeros((2, len(texts)), np.int64)
    for index in sorted(range(len(texts)), key=lambda index: -len(texts[index])):
        text = texts[index]
        row = int((filled + len(text) + CLOSERS <= length).argmax())
        start, end = filled[row], filled[row] + len(text) + CLOSERS
        ids[row, start : end - CLOSERS] = text
        places[row, start:end] = [
            *range(OPENING, OPENING + len(text)),
            *range(length, length + CLOSERS),
        ]
        owners[row, start:end] = index + 1
        filled[row], ends[index] = end, row * length + end - 1
    rows = np.count_nonzero(filled)
    return [ids[:rows], places[:rows], owners[:rows], ends]
