"""Tells a document's format by its content, and reads it."""

import gzip
import re
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from cutline_models.errors import SetupError
from cutline_models.memory.uses import Provenance
from cutline_schemas.post import Image
from cutline_streams.fields import MEGABYTE
from cutline_streams.sources import values
from cutline_streams.sources.embedded import read_embedded
from cutline_streams.sources.names import without_credentials
from cutline_streams.sources.pages import read_page
from cutline_streams.sources.records import READ_WHOLE, Found, Records, has_lines
from cutline_streams.sources.rss import is_feed, read_feed
from cutline_streams.sources.source import Source
from cutline_streams.sources.stories import Base, Item, Story, Unreadable

MAX_MARKUP = 50 * MEGABYTE
"""XML and HTML are read whole."""

_LINES = (".jsonl", ".ndjson", ".csv", ".tsv", ".gz")
_DOCUMENTS = (*_LINES, ".json", ".jsonld", ".ninjs", ".xml", ".rss", ".atom", ".html", ".htm")
_PHOTOS = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".avif", ".heic", ".heif")


def read_local(source: Source) -> Iterator[Found]:
    """A file, standard input, or each file under a folder. One bad file stops no other."""
    path = Path(source.address)
    if not path.is_dir():
        yield from read_document(path, source, Base(folder=path.parent))
        return
    for file in sorted(path.rglob("*")):
        is_hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
        if file.suffix.lower() in _DOCUMENTS + _PHOTOS and file.is_file() and not is_hidden:
            try:
                yield from read_document(file, source, Base(folder=file.parent))
            except (SetupError, OSError) as error:
                yield Unreadable(str(file), str(error))


def read_document(
    path: Path, source: Source, base: Base, content_type: str | None = None
) -> Iterator[Found]:
    """`path` has the bytes. `base` says where they came from."""
    where = source.name if base.url else str(path)
    if str(path) == "-" or not path.is_file():  # A pipe can be read only once.
        yield from Records(source, base).in_lines(path)
    elif _head(path).startswith(b"\x1f\x8b"):
        suffix = Path(path.stem).suffix
        with tempfile.NamedTemporaryFile(prefix="cutline-", suffix=suffix) as unpacked:
            _unpack(path, unpacked, where, source.max_source_bytes)
            yield from _reader(Path(unpacked.name), where, source, base, content_type)
    else:
        yield from _reader(path, where, source, base, content_type)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _unpack(path: Path, into: IO[bytes], where: str, limit: int) -> None:
    try:
        with gzip.open(path) as packed:
            while chunk := packed.read(MEGABYTE):
                if into.write(chunk) and into.tell() > limit:
                    raise SetupError(f"{where} unpacks to more than {limit:,} bytes")
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise SetupError(f"{where} is a gzip file that is broken or cut off") from None
    into.flush()


def _reader(
    path: Path, where: str, source: Source, base: Base, content_type: str | None
) -> Iterator[Found]:
    records, head = Records(source, base), _head(path)
    start = values.decoded(head).lstrip()[:1]
    if start == "<":
        return _markup(path, where, source, base, content_type)
    is_small_array = start == "[" and path.stat().st_size <= READ_WHOLE
    if is_small_array or path.suffix.lower() in _LINES or has_lines(path, source.max_post_bytes):
        return records.in_lines(path)
    if start in ("{", "[") and b"\0" not in head:
        return records.in_document(path, where)
    if embedded := read_embedded(path):
        if path.stat().st_size > source.max_image_bytes:
            raise SetupError(f"{where} is a photo of more than {source.max_image_bytes:,} bytes")
        url = base.url and without_credentials(base.url)
        key = url or str(path.resolve())
        item = Item(
            key,
            images=(Image(data=path.read_bytes()) if url else Image(path=key),),
            provenance=Provenance(url=url, photo_url=url),
            skip=None if embedded.caption else "no_caption",
        )
        return iter([Story(key, (embedded.describe(item),))])
    if path.suffix.lower() in _PHOTOS:
        raise SetupError(f"{where} is not a photo that can be read")
    return records.in_lines(path)


def _markup(
    path: Path, where: str, source: Source, base: Base, content_type: str | None
) -> Iterator[Found]:
    if path.stat().st_size > MAX_MARKUP:
        raise SetupError(f"{where} is XML or HTML of more than {MAX_MARKUP:,} bytes")
    text = values.decoded(path.read_bytes(), content_type)
    root = None if re.match(r"(?i)\s*<(!doctype )?html", text) else values.xml(text)
    if is_feed(root):
        yield from read_feed(root, base, source.source_kind == "photos")
    elif review := read_page(text, base).review:
        yield review
    else:
        raise SetupError(
            f"{where} is neither an RSS or Atom feed, nor a page with ClaimReview or MediaReview"
        )
