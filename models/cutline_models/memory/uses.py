"""What goes into the memory with a post, and what comes out."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from cutline_models.claims.claim import Caption
from cutline_schemas.verdict import JudgedPost, Standing

Origin = Literal["post", "archive", "upheld"]
"""The standing with which a use enters: `upheld` is an archive's record of a false caption."""


@dataclass(frozen=True)
class Use:
    """An earlier use of one of a post's photos."""

    image: int
    post_id: str
    text: str
    seen_at: datetime | None
    standing: Standing


@dataclass(frozen=True)
class Recollection:
    uses: list[Use] = field(default_factory=list)
    names: dict[int, str] = field(default_factory=dict)
    """By place in the post: the hash of the first file that each photo came in."""
    erased: bool = False
    """Whether the post's id has been erased, so that nothing of it may be kept."""


@dataclass(frozen=True)
class Comparison:
    """A trusted use's caption, read as the post's own is and set beside it."""

    use: Use
    caption: Caption
    embedding: NDArray[np.float16]
    entailment: float
    contradiction: float
    """Log-odds of the post's caption given the earlier one, or for an upheld use the reverse."""


def key_of(kind: Literal["post", "author"], name: str) -> str:
    """What stays of an id once it is erased."""
    return digest(kind, name)


def version_of(post_id: str, post: JudgedPost) -> str:
    """The same for a redelivered post, and another for an edited one."""
    fields = post.model_dump(mode="json", exclude={"images"})
    return digest(post_id, fields, [photo.sha256 for photo in post.images])


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
