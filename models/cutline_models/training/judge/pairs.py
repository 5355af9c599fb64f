"""A labelled pair of texts, and the split that its group belongs to."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from cutline_models.judge.reading import Relation
from cutline_schemas.verdict import Span

Split = Literal["train", "threshold", "report"]
Label = frozenset[Relation]
"""The relations that may hold. Most data says only whether a pair conflicts."""

CONFLICTS, REPEATS, FITS, CORRECTS, SILENT = (frozenset([each]) for each in Relation)
AGREES = REPEATS | FITS
HONEST = frozenset(Relation) - CONFLICTS


@dataclass(frozen=True)
class Pair:
    earlier: str
    post: str
    label: Label
    kind: str
    """The set that it is counted in."""
    group: str = ""
    lang: str | None = None
    false: tuple[Span, ...] | None = None
    """The post's words that conflict, if they are known."""
    dating: tuple[Span, ...] | None = None
    """The post's words that date the photo, if they are known."""
    earlier_day: str | None = None
    posted: str | None = None


def split_of(group: str, train: float, threshold: float) -> Split:
    """By the group's hash, so that more data moves no group. The numbers are shares."""
    place = int.from_bytes(hashlib.sha256(group.encode()).digest()[:4]) / 2**32
    return "train" if place < train else "threshold" if place < train + threshold else "report"
