"""What is kept of a photo in order to find it again."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

POINT = np.dtype([("xy", "<u2", 2), ("bits", "u1", 16)])
"""A corner point: x and y in 64ths of the sketch's pixels, and its SIFT descriptor as bits."""


@dataclass(frozen=True)
class Sketch:
    pdq: bytes
    jpeg: bytes
    """Small and grey, in the photo's own proportions."""
    points: bytes
    """An array of `POINT`."""
    graphic: bool = False
    """A few flat tones, as in a logo or a card of text. It shows no event, and is not kept."""


@dataclass(frozen=True)
class Overlap:
    """How a copy relates to the known photo."""

    is_whole: bool
    """Whether the new photo has most of the known one. One part of a collage has not."""
    is_same: bool
    """Whether neither has anything that the other lacks, such as words written on it."""


@dataclass(frozen=True)
class Search:
    """What has been found out about a photo ahead of its turn at the memory."""

    covered: int = 0
    """The id up to which all known photos were considered."""
    examined: Mapping[int, Overlap | None] = field(default_factory=dict)
    """By the known photo's id. None for one that is not a copy."""
    to_beat: float = 0
    """The cosine that another photo needs in order to be among the nearest."""


@dataclass(frozen=True)
class Seen:
    """A photo as the finder saw it."""

    sketch: Sketch
    embedding: NDArray[np.float16]
    finder: str = ""
    """The label of the model that made the embedding."""
    others: tuple["Seen", ...] = ()
    """Other parts of a screenshot or a collage, and the whole. They are looked up, and not kept."""
    search: Search = Search()
