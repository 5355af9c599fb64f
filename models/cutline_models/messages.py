"""The messages that pass between the detector's stages. All of them can be pickled."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np
from numpy.typing import NDArray

from cutline_models.claims.claim import Caption
from cutline_models.copies.messages import Seen, Sketch
from cutline_models.judge.messages import Finding
from cutline_models.memory.uses import Recollection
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
    gated: bool = True
    """False to read the claims even of a caption that reports nothing, as `check` does."""


@dataclass(frozen=True)
class Prepared:
    caption: Caption
    photos: dict[int, Pixels]
    """Pixels by the photo's index in the post. Photos that show nothing are left out."""
    sketches: dict[int, Sketch] = field(default_factory=dict)

    def seen(self, answers: "Answers") -> dict[int, Seen]:
        """For the memory. It is empty where that is off."""
        embeddings = dict(zip(answers.indexes, answers.photos, strict=True))
        return {index: Seen(each, embeddings[index][0]) for index, each in self.sketches.items()}


@dataclass(frozen=True)
class Query:
    """A question for a generative answerer."""

    photo_key: str
    square: NDArray[np.uint8]
    question: str


@dataclass(frozen=True)
class Answers:
    caption: Caption
    indexes: list[int]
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
    posted: date | None = None
    """The day that "today" means in the caption."""
    recollection: Recollection = field(default_factory=Recollection)
    findings: list[Finding] = field(default_factory=list)
    """What the judge made of the earlier uses."""
