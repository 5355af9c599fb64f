"""What goes into the memory with a post, and what comes out."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from cutline_models.copies.messages import Sketch
from cutline_schemas.verdict import JudgedPost, Standing

Origin = Literal["post", "archive", "upheld"]
"""The standing with which a use enters: `upheld` is an archive's record of a false caption."""


@dataclass(frozen=True)
class Provenance:
    """Where an earlier use comes from, and what its source states beside the caption."""

    publisher: str | None = None
    url: str | None = None
    photo_url: str | None = None
    place: str | None = None
    taken: str | None = None
    """An ISO date, month or year."""


@dataclass(frozen=True)
class Use:
    """An earlier use of one of a post's photos."""

    image: int
    post_id: str
    text: str
    seen_at: datetime | None
    standing: Standing
    provenance: Provenance = Provenance()
    quotable: bool = True
    """False for an upheld case whose post is gone. Its words may be compared, and never shown."""
    sketch: Sketch | None = field(default=None, compare=False)
    """Of the photo as the memory first saw it."""


@dataclass(frozen=True)
class Recollection:
    uses: list[Use] = field(default_factory=list)
    """Plain and archived uses come oldest first, and reviewed ones in the order of the reviews."""
    names: dict[int, str] = field(default_factory=dict)
    """By place in the post: the hash of the first file that each photo came in."""
    erased: bool = False
    """Whether the post's id has been erased, so that nothing of it may be kept."""
    trusted: bool = False
    """Whether the post's author is one whose posts count as archive."""
    repeat: int = 0
    """How often the post had this very content before, or was judged with it. It parts the ids."""
    round: int = 0


def key_of(kind: Literal["post", "author"], name: str) -> str:
    """What stays of an id once it is erased."""
    return digest(kind, name)


def version_of(post_id: str, post: JudgedPost) -> str:
    """The same for a redelivered post, and another for an edited one."""
    fields = post.model_dump(mode="json", include={"text", "author_id", "url", "created_at"})
    # Only those that are set count, so that a stored version stays what it was.
    extras = [post.content_warning, post.link_title, post.link_url, *(p.alt for p in post.images)]
    fields |= {"extras": extras} if any(extras) else {}
    return digest(post_id, fields, [photo.sha256 for photo in post.images])


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
