"""The messages that pass between the detector's stages. All of them can be pickled."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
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
    """By the photo's index in the post. Photos that show nothing are left out, and those under a
    caption with nothing to check have no squares."""
    sketches: dict[int, list[Sketch]] = field(default_factory=dict)
    """Each photo's, the one to keep first. It is empty where the memory is off."""

    @property
    def needs_backbone(self) -> bool:
        return bool(any(self.photos.values()) or self.caption.passages or self.caption.claims)

    @property
    def jpegs(self) -> list[bytes]:
        return [each.jpeg for sketches in self.sketches.values() for each in sketches]

    def seen(self, embeddings: Sequence[NDArray[np.float16]], finder: str) -> dict[int, Seen]:
        """For the memory, given the embeddings of the `jpegs`."""
        seen, rest = {}, iter(embeddings)
        for index, sketches in self.sketches.items():
            kept, *others = (Seen(each, next(rest), finder) for each in sketches)
            seen[index] = replace(kept, others=tuple(others))
        return seen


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

    @classmethod
    def unasked(cls, post: Prepared) -> "Answers":
        """For a post that skips the backbone. Its vectors have no dimensions."""
        photos, texts = np.zeros((len(post.photos), 1, 0), np.float16), np.zeros((0, 0), np.float16)
        return cls(post.caption, list(post.photos), photos, texts, texts)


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
