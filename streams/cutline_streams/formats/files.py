"""Posts in files: JSON or CSV, as programs, people and spreadsheets save them."""

import bz2
import codecs
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from cutline_models.errors import SetupError
from cutline_streams.formats import tables
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.json_values import json_values
from cutline_streams.formats.tables import image_field

__all__ = ["image_field", "read_posts", "text_lines"]

_COMPRESSED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Excel workbook; unpack it, or save it as CSV UTF-8",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV UTF-8",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it, or pipe `zstd -dc` to standard input",
    b"PAR1": "a Parquet file; export it as JSON Lines or CSV",
    b"{\\rtf": "rich text; save it as plain text",
    b"\xff\xd8\xff": "a photo, not a file of posts",
    b"\x89PNG": "a photo, not a file of posts",
}


def read_posts(path: Path) -> Iterator[Input]:
    """One input for each JSON object or row. The path `-` is standard input."""
    folder, lines = path.parent, text_lines(path)
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    is_table = bool(suffixes & {".csv", ".tsv"})
    # A pipe is read no further than its first line, since the next may be long in coming.
    top = []
    for line in lines:
        top.append(line)
        if line.strip() and not tables.FENCE.fullmatch(line):
            break
    else:
        return
    is_json = line.lstrip()[0] in "{["
    if is_table or not (is_json or str(path) == "-"):
        top += islice(lines, 30)
    header = tables.find_header(top) if is_table or not is_json else None
    if header:
        yield from tables.rows(chain(top, lines), header, path)
    elif is_table and not is_json:
        raise SetupError(f"{path} needs a header row with the columns id, text and image")
    else:
        yield from json_values(chain(top, lines), folder)


def text_lines(path: Path) -> Iterator[str]:
    """A text file's lines, whatever ends them, also if it is compressed or in UTF-16.

    A byte that is not UTF-8 becomes a surrogate, so that it spoils only its own line.
    """
    piped = str(path) == "-"
    with open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped) as raw:
        try:
            unpack = _by_start(_COMPRESSED, raw.peek(8))
            file = unpack(raw) if unpack else raw
            start = file.peek(8)[:8]
            wide = start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) and any(start[2:4])
            if kind := _by_start(_NOT_TEXT, start):
                raise SetupError(f"{path} is {kind}")
            if b"\0" in start[:4] and not wide:
                raise SetupError(f"{path} is not UTF-8 text; save it as UTF-8")
            options = ("utf-16", "replace") if wide else ("utf-8", "surrogateescape")
            for line in io.TextIOWrapper(file, *options):
                yield line.lstrip("\ufeff")  # Files that were joined have a mark in each part.
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise SetupError(f"{path} is damaged or cut short: {error}") from None


def _by_start(table: dict[bytes, Any], start: bytes) -> Any:
    return next((value for magic, value in table.items() if start.startswith(magic)), None)
