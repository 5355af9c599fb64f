"""Finds the records in JSON and CSV, and gives each to the reader of its format.

A large document is read as a stream, so that its size does not matter.
"""

import codecs
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import ijson
import jmespath

from cutline_models.errors import BadInput
from cutline_schemas.dead_letter import DeadLetter
from cutline_streams.fields import MEGABYTE
from cutline_streams.formats.files import read_posts
from cutline_streams.formats.inputs import Input
from cutline_streams.sources.ninjs import is_ninjs, read_ninjs
from cutline_streams.sources.posts import PostReader
from cutline_streams.sources.reviews import is_review, read_reviews
from cutline_streams.sources.source import Source
from cutline_streams.sources.stories import Base, NextPage, Story, Unreadable, isolated

Found = Story | NextPage | Unreadable | DeadLetter

READ_WHOLE = 8 * MEGABYTE
DEEPEST = 6

_NEXT = jmespath.compile(
    "[next, next_page, nextPage, next_url, links.next.href, links.next, _links.next.href, "
    "data.next_page, paging.next, pagination.next][?type(@) == 'string'] | [0]"
)


class Records:
    def __init__(self, source: Source, base: Base) -> None:
        self._posts = PostReader(source)
        self._base = base
        self._limit = source.max_post_bytes

    def in_lines(self, path: Path) -> Iterator[Found]:
        """JSON Lines, CSV and small arrays, in which a flaw costs one record."""
        for event in read_posts(path):
            event = replace(event, folder=self._base.folder)
            try:
                yield from self._record(event.fields(self._limit), event)
            except BadInput as error:
                yield event.dead_letter(error)

    def in_document(self, path: Path, where: str) -> Iterator[Found]:
        with path.open("rb") as file:
            try:
                prefix = _longest_list(file) if path.stat().st_size > READ_WHOLE else ""
                for value in ijson.items(_rewound(file), prefix, multiple_values=True):
                    yield from self._record(value) if prefix else self._whole(value)
            except (ijson.JSONError, UnicodeDecodeError, RecursionError) as error:
                said = str(error).partition("\n")[0]
                yield Unreadable(where, f"its JSON is broken or cut off ({said[:80]})")

    def _whole(self, value: Any) -> Iterator[Found]:
        """A record, a list of them, or an envelope around that list."""
        is_envelope = isinstance(value, dict) and not self._is_known(value)
        records = _list_in(value, 3) if is_envelope or isinstance(value, list) else None
        for record in [value] if records is None else records:
            yield from self._record(record)
        if is_envelope and (following := self._base.link(_NEXT.search(value))):
            yield NextPage(following)

    def _record(self, record: Any, event: Input | None = None) -> Iterator[Found]:
        known = list(self._known_in(record, DEEPEST))
        for each in known or ([] if _is_other_markup(record) else [record]):
            if isinstance(each, dict) and not self._posts.recognises(each) and self._is_known(each):
                read = read_reviews if is_review(each) else read_ninjs
                where = f"line {event.line}" if event else "an item"
                yield from isolated(where, lambda: read(each, self._base))  # noqa: B023
            else:
                yield from self._post(each, event)

    def _post(self, record: Any, event: Input | None) -> Iterator[Story | DeadLetter]:
        if event is None:
            event = Input(json.dumps(record, default=float).encode(), folder=self._base.folder)
            record = None
        try:
            fields = record or event.fields(self._limit)
            if story := self._posts.read(fields, event, self._base):
                yield story
        except BadInput as error:
            yield event.dead_letter(error)

    def _is_known(self, value: dict[str, Any]) -> bool:
        return self._posts.recognises(value) or is_review(value) or is_ninjs(value)

    def _known_in(self, value: Any, depth: int) -> Iterator[Any]:
        """Feeds wrap each record, as in `dataFeedElement[].item[]`."""
        if isinstance(value, dict) and self._is_known(value):
            yield value
        elif depth and isinstance(value, dict | list):
            for each in value.values() if isinstance(value, dict) else value:
                yield from self._known_in(each, depth - 1)


def has_lines(path: Path, longest: int) -> bool:
    """Whether a file is JSON Lines, whatever it is called."""
    with path.open("rb") as file:
        lines = (line.strip() for line in iter(lambda: _line(file, longest), b""))
        first = list(islice(filter(None, lines), 2))
    for line in first if len(first) == 2 and first[0].startswith(b"{") else ():
        with suppress(ValueError, RecursionError):
            return isinstance(json.loads(line, strict=False), dict)
    return False


def _is_other_markup(record: Any) -> bool:
    """schema.org's other types, and a feed's empty elements, are no broken posts."""
    if not isinstance(record, dict):
        return False
    return "@type" in record or "@context" in record or not record.get("item", True)


def _line(file: IO[bytes], longest: int) -> bytes:
    line = file.readline(longest).removeprefix(codecs.BOM_UTF8)
    return line if len(line) < longest - 3 else b""


def _list_in(value: Any, depth: int) -> list[Any] | None:
    """The longest list of objects, which is empty in a reply that has nothing."""
    if isinstance(value, list):
        return value if not value or any(isinstance(each, dict) for each in value) else None
    if not depth or not isinstance(value, dict):
        return None
    if "id" in value and "text" in value:
        return None
    lists = [found for each in value.values() if (found := _list_in(each, depth - 1)) is not None]
    return max(lists, key=len, default=None if value else [])


def _longest_list(file: IO[bytes]) -> str:
    """The same in a large document's first part, as ijson's prefix for the list's members."""
    counts: Counter[str] = Counter()
    depth = 0
    for prefix, event, _ in islice(ijson.parse(_rewound(file), multiple_values=True), 20_000):
        depth += (event == "start_array") - (event == "end_array")
        if event == "start_array" and depth == 1:
            members = f"{prefix}.item".lstrip(".")
        elif event == "start_map" and depth == 1 and prefix == members:
            counts[prefix] += 1
    return max(counts, key=counts.__getitem__, default="")


def _rewound(file: IO[bytes]) -> IO[bytes]:
    file.seek(0)
    file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
    return file
