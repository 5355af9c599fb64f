"""The gate: whether a caption reports something that a photo could bear out, from its text alone.

It is a linear model of letter sequences, words and word vectors. It ignores capitals, and reads
cleaned text, so that a lie gains nothing by being dressed as a casual post.
"""

import re
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

SHIPPED = Path(__file__).with_name("gate.safetensors")
BUCKETS = 2**16
"""Of hashed letter sequences, and as many of words and pairs of words."""

_WORD = re.compile(r"\w+|[^\w\s]")
_WRAPPING = " .!\"'[](){}"
"""Left in, these would change every feature of the last word."""
_STOP = 0.04
"""Small, which holds its weight down: headlines lack a stop, but a lie may well have one."""
_MIXER = np.uint32(2654435761)


class Reading(NamedTuple):
    """Both are log-odds. See `Passage`."""

    report: float
    earnest: float


class Gate:
    def __init__(self, vectors: Any, weights: NDArray[Any] | None = None) -> None:
        """`vectors` are spaCy's. `weights` has a column for each field of a `Reading`."""
        self._vectors = vectors
        self._weights = load_file(SHIPPED)["weights"] if weights is None else weights

    def __call__(self, text: str) -> Reading:
        columns, values = features(text, self._vectors)
        return Reading(*(values @ self._weights[columns]).tolist())


def features(text: str, vectors: Any) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """A sparse row: its columns and their values. The last is the constant."""
    words = _WORD.findall(text.lower().strip(_WRAPPING))
    spaced = f" {' '.join(words)} ".encode("utf-32-le", "replace")
    letters = hashes = np.frombuffer(spaced, np.uint32)
    sequences = []
    for length in (2, 3, 4):
        hashes = (hashes[:-1] * np.uint32(131) + letters[length - 1 :]) * _MIXER
        sequences.append(hashes >> 16)
    phrases = [*words, *map(" ".join, zip(["^", *words], [*words, "$"], strict=True))]
    by_letters = np.unique(np.concatenate(sequences))
    by_words = np.unique([zlib.crc32(each.encode(errors="replace")) % BUCKETS for each in phrases])
    rows = vectors.find(keys=words)
    known = vectors.data[rows[rows >= 0].astype(int)]
    units = known / np.linalg.norm(known, axis=1, keepdims=True).clip(1e-6)
    meaning = units.sum(0) / max(len(units), 1)
    columns = [by_letters, BUCKETS + by_words, 2 * BUCKETS + np.arange(len(meaning) + 2)]
    values = [
        np.full(len(by_letters), len(by_letters) ** -0.5),
        np.full(len(by_words), 0.7 * len(by_words) ** -0.5),
        3 * meaning,
        np.array([_STOP * text.endswith((".", "!")), 1]),
    ]
    return np.concatenate(columns), np.concatenate(values)
