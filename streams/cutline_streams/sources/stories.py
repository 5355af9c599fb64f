"""What every reader makes of its format: stories, and the captioned photos in them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urljoin, urlsplit

from cutline_models.memory.uses import Origin, Provenance, digest
from cutline_schemas.post import Image, encodable
from cutline_streams.fetch.fetcher import resolve
from cutline_streams.formats.inputs import Input
from cutline_streams.sources.names import is_web, without_credentials

Skip = Literal[
    "not_public",
    "no_photo",
    "no_caption",
    "logo",
    "not_a_lie",
    "unclear_rating",
    "unlisted_publisher",
    "no_review",
]
"""Why something that a source holds is no evidence."""

MAX_ADDRESS = 4096
MALFORMED = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)
"""What reading raises for a field that is not what its format says."""


@dataclass(frozen=True)
class Item:
    """One statement about a photo, which becomes one entry of the memory."""

    id: str
    text: str = ""
    images: tuple[Image, ...] = ()
    """A post's album. For any other item, the places where its one photo may be, best first."""
    origin: Origin = "archive"
    """`post` is for a photo with only a headline: it dates the photo and describes nothing."""
    seen_at: float | None = None
    provenance: Provenance = field(default_factory=Provenance)
    skip: Skip | None = None
    stand_ins: tuple[Image, ...] = ()
    """A fact-check's own illustrations, which may be the photo or the site's default image."""
    summary: str = ""
    """An article's own words if they read as a caption, for a photo that turns out to have none."""
    author: str | None = None
    """A post's, so that erasing the author finds it."""

    def revision(self, folder: Path | None) -> str:
        """Changes with anything that the source states, but not with a link's signature."""
        photos = [_identity(image, folder) for image in self.images + self.stand_ins]
        stated = astuple(self.provenance), self.summary, self.author
        return digest(self.id, self.text, self.origin, self.seen_at, self.skip, stated, photos)


@dataclass(frozen=True)
class Story:
    """What a source publishes, corrects and withdraws as one. With no items, it is withdrawn."""

    key: str
    items: tuple[Item, ...] = ()
    kind: Literal["article", "review", "wire"] = "wire"
    updated: float | None = None
    page: str | None = None
    """Read for an article's captions or fact-checks, and for a review's photo."""
    logos: frozenset[str] = frozenset()
    post: Input | None = None
    """Set if the story is a post, for its dead letter and its photos' paths."""

    def revision(self) -> str:
        folder = self.post.folder if self.post else None
        page = self.page and without_credentials(self.page)
        return digest(page, [item.revision(folder) for item in self.items])

    def with_items(self, items: Iterable[Item]) -> "Story":
        return replace(self, items=tuple(items))


@dataclass(frozen=True)
class Unreadable:
    """An item or a file that could not be read. The others go on."""

    where: str
    why: str


@dataclass(frozen=True)
class NextPage:
    url: str


@dataclass(frozen=True)
class Base:
    """Where a document lies, which is what its addresses are relative to."""

    url: str | None = None
    folder: Path | None = None

    def link(self, address: object) -> str | None:
        """An http or https address, or None: no other scheme may reach a moderator's link."""
        if not isinstance(address, str) or not 0 < len(address.strip()) <= MAX_ADDRESS:
            return None
        try:
            joined = urljoin(self.url or "", str(encodable(address.strip())))
            return joined if is_web(joined) and urlsplit(joined).hostname else None
        except ValueError:
            return None

    def images(self, *addresses: object) -> tuple[Image, ...]:
        """A document on disk may also name files, but only those in its own folder or below."""
        found = []
        for address in addresses:
            if url := self.link(address):
                found.append(Image(url=url))
            elif self.folder and isinstance(address, str) and (file := self._file(address)):
                found.append(Image(path=str(file)))
        return tuple(dict.fromkeys(found))

    def _file(self, address: str) -> Path | None:
        assert self.folder
        if not address.strip() or ":" in address or len(address) > 1024:
            return None
        file = resolve(unquote(address.strip()), self.folder).resolve()
        return file if file.is_relative_to(self.folder.resolve()) else None


def isolated(where: str, read: Callable[[], Iterable[Story]]) -> Iterator[Story | Unreadable]:
    """Read one item, so that a field of the wrong type costs no other."""
    try:
        yield from list(read())
    except MALFORMED as error:
        yield Unreadable(
            where, f"a field is missing or has the wrong type ({type(error).__name__})"
        )


def _identity(image: Image, folder: Path | None) -> object:
    if image.url:
        return without_credentials(image.url)
    if image.data is not None:
        return hashlib.sha256(image.data).hexdigest()
    file = resolve(image.path or "", folder or Path())
    try:
        status = file.stat()
    except (OSError, ValueError):
        return str(file)
    return str(file), status.st_size, status.st_mtime_ns
