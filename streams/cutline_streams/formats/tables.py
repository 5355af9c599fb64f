"""Posts in CSV, as a spreadsheet saves it or a person types it."""

import csv
import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from cutline_models.errors import BadInput, SetupError
from cutline_schemas.post import Post, encodable
from cutline_streams.formats.inputs import Input

FENCE = re.compile(r"\s*(?:```+|~~~+) ?[\w-]*\s*")
"""The line that opens or closes a block of code in Markdown."""

_DELIMITERS = ",;\t|"
_ALIASES = {"caption": "text", "post_id": "id", "language": "lang", "date": "created_at"}
_IMAGE_COLUMN = re.compile(r"(?:image|photo)s?(?:_?(?:url|path|file)s?)?(?:_?\d+)?")
_BETWEEN_IMAGES = re.compile(r"\n|(?:[;|]|[;|,]? {1,4})(?=https?://)")
_RULE = re.compile(r":?-{3,}:?|")
_FORCED_TEXT = re.compile(r'="([^"]*)"')
_WHOLE_FLOAT = re.compile(r"(\d{1,15})[.,]0+")
"""As pandas writes a column of numbers that has a gap. Up to 15 digits, none is lost."""
_NOTHING = {"NULL", "null", "None", "NaN", "NA", "N/A", "n/a", "#N/A", "\\N"}


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]


def find_header(top: list[str]) -> Header | None:
    """The header is the first line that names the columns: a title may stand above it."""
    csv.field_size_limit(sys.maxsize)
    for number, line in enumerate(top, 1):
        for delimiter in _DELIMITERS:
            cells = csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True)
            names = _names(next(cells, []))
            if {"id", "text"} <= set(names) and any(map(_IMAGE_COLUMN.fullmatch, names)):
                return Header(number, delimiter, names)
    return None


def rows(lines: Iterable[str], header: Header, path: Path) -> Iterator[Input]:
    """One input for each row below the header, but for blank rows, rules and the header again."""
    for name, count in Counter(header.names).items():
        if count > 1 and name in (*Post.model_fields, "label") and name != "images":
            raise SetupError(f"{path} has {count} columns named {name}; remove or rename one")
    below = islice(lines, header.line, None)
    reader = csv.reader(below, delimiter=header.delimiter, strict=True, skipinitialspace=True)
    line = header.line + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            decoration = FENCE.fullmatch("".join(cells)) or all(map(_RULE.fullmatch, cells))
            if not decoration and _names(cells) != header.names:
                yield _event(header.names, cells, line, path.parent)
            line = header.line + 1 + reader.line_num
    except csv.Error as error:
        raise SetupError(f"{path}, line {line}: a quote is out of place ({error})") from None


def image_field(place: str) -> str:
    """Whether what a person typed is an image's `url` or its `path`."""
    return "url" if re.match(r"(?i)[a-z][a-z\d]+://|data:", place) else "path"


def _names(cells: list[str]) -> list[str]:
    """A column with a field's own name wins over one with another name for it."""
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell[:100].strip()) for cell in cells)
    names = [re.sub(r"[\s-]+", "_", cell.lower()) for cell in spaced]
    aliases = {alias: name for alias, name in _ALIASES.items() if name not in names}
    return [aliases.get(name, name) for name in names]


def _event(names: list[str], cells: list[str], line: int, folder: Path) -> Input:
    post: dict[str, Any] = {}
    images = []
    for name, cell in zip(names, cells, strict=False):
        if name != "text" and (forced := _FORCED_TEXT.fullmatch(cell)):
            cell = forced[1]
        elif name in ("id", "author_id") and (whole := _WHOLE_FLOAT.fullmatch(cell)):
            cell = whole[1]
        if name not in ("id", "text") and cell in _NOTHING:
            continue
        if _IMAGE_COLUMN.fullmatch(name):
            places = filter(None, (place.strip() for place in _BETWEEN_IMAGES.split(cell)))
            images += [{image_field(place): place} for place in places]
        else:
            post[name] = cell
    text = json.dumps({**post, "images": images}, ensure_ascii=False)
    problem = _problem(names, cells, text)
    return Input(
        text.encode(errors="surrogateescape"),
        line=line,
        folder=folder,
        problem=BadInput("invalid_post", problem, post.get("id") or None) if problem else None,
    )


def _problem(names: list[str], cells: list[str], text: str) -> str | None:
    filled = [cell for cell in cells if cell]
    if encodable(text) != text:
        return "the row is not UTF-8 text; save it as CSV UTF-8"
    if any(cells[len(names) :]):
        return "the row has more cells than the header; put quotes around text with a separator"
    if len(filled) == 1 and not re.fullmatch(r"[\w:/.-]*\d[\w:/.-]*+", filled[0][:2048]):
        return "the row has only one cell: it is a note or a total, or has another separator"
    return None
