"""What goes into the memory with a post, and what comes out."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from cutline_models.copies.messages import Sketch
from cutline_schemas.verdict import JudgedPost, Standing

Origin = Literal["post", "archive", "upheld"]
"""The standing with which a use enters. In an archive, `upheld` is a record of a false caption,
and `post` only shows that the photo was about by a date."""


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
    """By the photo's index in the post: the hash of the first file that it came in."""
    trusted: bool = False
    """Whether the post's author is one whose posts count as archive."""
    number: int = 0
    """How many versions the post had before this one. It parts their verdicts' ids."""
    round: int = 0
    """How often this version was judged before."""
    version: int | None = None
    """Its row in the memory."""
    is_kept: bool = False
    """Whether the memory holds its words and photos, so that its files may be stored too."""


def version_of(post_id: str, post: JudgedPost) -> str:
    """The same for a redelivered post, and another for an edited one."""
    fields = post.model_dump(mode="json", include={"text", "author_id", "url", "created_at"})
    # Only those that are set count, so that a stored version stays what it was.
    extras = [post.content_warning, post.link_title, post.link_url, *(p.alt for p in post.images)]
    fields |= {"extras": extras} if any(extras) else {}
    return digest(post_id, fields, [photo.sha256 for photo in post.images])


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
