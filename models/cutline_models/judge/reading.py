"""What the network makes of a post's words beside an earlier caption. This imports no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from cutline_models.spans import overlaps
from cutline_schemas.verdict import Span


class Relation(IntEnum):
    CONFLICTS = 0
    """The post says something of the photo that the earlier caption rules out."""
    REPEATS = 1
    """It tells the same story."""
    FITS = 2
    """Both can be true, but the post leaves the story out or adds to it."""
    CORRECTS = 3
    """It says that some caption of the photo is false."""
    SILENT = 4
    """It says nothing about the photo."""


@dataclass(frozen=True)
class Token:
    """A piece of a word of the post."""

    span: Span
    false: float
    """The chance that it is at fault, if the post conflicts."""
    dating: float
    """The chance that it says when the photo was taken."""


@dataclass(frozen=True)
class Reading:
    chances: tuple[float, ...]
    """By `Relation`."""
    tokens: tuple[Token, ...]

    def within(self, span: Span) -> list[Token]:
        return [each for each in self.tokens if overlaps(each.span, span)]

    def falsity(self, span: Span) -> float:
        """The chance of the likeliest token among these words to be at fault."""
        return max((token.false for token in self.within(span)), default=0)


class Reader(Protocol):
    def __call__(self, pairs: Sequence[tuple[str, str]], /) -> list[Reading]:
        """Each pair is an earlier caption and a post's words."""
