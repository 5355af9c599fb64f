"""Posts in files: JSON Lines, or CSV as a spreadsheet saves it."""

import codecs
import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from cutline_models.errors import BadInput, SetupError
from cutline_streams.formats.inputs import Input

_DELIMITERS = ",;\t|"
_COLUMNS = {"caption": "text", "post_id": "id", "language": "lang", "date": "created_at"}
_IMAGE_COLUMN = re.compile(r"(?:image|photo)s?(?:_?(?:url|path|file)s?)?(?:_?\d+)?")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+")


def read_posts(path: Path) -> Iterator[Input]:
    """One input for each line or row that is not blank. The path `-` is standard input."""
    if str(path) == "-":
        return _lines(sys.stdin.buffer, Path())
    read = _table if path.suffix.lower() in (".csv", ".tsv") else _json_lines
    return read(path)


def _json_lines(path: Path) -> Iterator[Input]:
    with path.open("rb") as file:
        if b"\0" in file.peek(4)[:4]:
            raise SetupError(f"{path} is not UTF-8 text; save it as UTF-8")
        yield from _lines(file, path.parent)


def _lines(lines: Iterable[bytes], folder: Path) -> Iterator[Input]:
    for number, line in enumerate(lines, 1):
        if value := line.removeprefix(codecs.BOM_UTF8).strip():
            yield Input(value, line=number, folder=folder)


def _table(path: Path) -> Iterator[Input]:
    csv.field_size_limit(sys.maxsize)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            top = list(islice(file, 20))
            start, delimiter, names = _header(top, path)
            rows = csv.reader(
                chain(top[start + 1 :], file),
                delimiter=delimiter,
                strict=True,
                skipinitialspace=True,
            )
            line = start + 2
            for row in rows:
                if any(cell.strip() for cell in row) and list(map(_name, row)) != names:
                    yield _row(names, row, line, path.parent)
                line = start + 2 + rows.line_num
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise SetupError(f"{path}, line {line}: a quote is out of place ({error})") from None


def _header(top: list[str], path: Path) -> tuple[int, str, list[str]]:
    """The header is the first line that names the columns: a title may stand above it."""
    for start, line in enumerate(top):
        for delimiter in _DELIMITERS:
            names = [
                _name(cell) for cell in next(csv.reader(io.StringIO(line), delimiter=delimiter), [])
            ]
            if {"id", "text"} <= set(names) and any(map(_IMAGE_COLUMN.fullmatch, names)):
                return start, delimiter, names
    raise SetupError(f"{path} needs a header row with the columns id, text and image")


def _name(cell: str) -> str:
    name = re.sub(r"[\s-]+", "_", cell.strip().lower())
    return _COLUMNS.get(name, name)


def _row(names: list[str], row: list[str], line: int, folder: Path) -> Input:
    post: dict[str, Any] = {}
    images = []
    for name, cell in zip(names, row, strict=False):
        if _IMAGE_COLUMN.fullmatch(name):
            places = [place.strip() for place in cell.splitlines() if place.strip()]
            images += [{image_field(place): place} for place in places]
        else:
            post[name] = cell.strip()
    problem = None
    if any(cell.strip() for cell in row[len(names) :]):
        problem = "the row has more cells than the header; put quotes around text with a separator"
    elif _ROUNDED.fullmatch(post.get("id", "")):
        problem = f"a spreadsheet rounded the id to {post['id']}; format the column as text"
    value = json.dumps({**post, "images": images}, ensure_ascii=False).encode()
    return Input(value, None, line, folder, BadInput("invalid_post", problem) if problem else None)


def image_field(place: str) -> str:
    """Whether what a person typed is an image's `url` or its `path`."""
    return "url" if re.match(r"(?i)[a-z][a-z\d]+://|data:", place) else "path"
