"""What passes between the detector's stages. All of it can be pickled."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cutline_models.claims.claim import Caption
from cutline_schemas.post import Post
from cutline_schemas.verdict import Photo, Source

Pixels = dict[int, NDArray[np.uint8]]
"""A photo as squares, by the side that each model wants."""


@dataclass(frozen=True)
class Upload:
    """A post's text, with its photos fetched."""

    text: str
    lang: str | None
    files: list[bytes]


@dataclass(frozen=True)
class Prepared:
    caption: Caption
    photos: dict[int, Pixels]
    """Pixels by the photo's place in the post. Photos that show nothing are left out."""


@dataclass(frozen=True)
class Answers:
    caption: Caption
    places: list[int]
    """Where in the post each row of `photos` stands."""
    photos: NDArray[np.float16]
    """Unit vectors: photo, region, dimension."""
    passages: NDArray[np.float16]
    claims: NDArray[np.float16]
    votes: NDArray[np.float32] | None = None
    """A generative answerer's log-odds of yes to each positive question: photo, claim."""


@dataclass(frozen=True)
class Case:
    """All that a verdict is made from."""

    post: Post
    photos: list[Photo]
    answers: Answers
    source: Source | None = None
