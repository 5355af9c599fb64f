"""Times as people, platforms and spreadsheets write them."""

import re
from datetime import UTC, datetime
from typing import Annotated

from dateutil import parser
from pydantic import BeforeValidator, TypeAdapter, ValidationError

_STANDARD = TypeAdapter(datetime)
_SERIAL = re.compile(r"\d{5}([.,]\d+)?")
_DOTTED = re.compile(r"^(\d\d?)\.(\d\d?)\.(\d{4})")
_YEAR_FIRST = re.compile(r"\d{4}\D")


def parse_time(value: object) -> datetime:
    """Read a time, in UTC. One without a zone is taken to be UTC already.

    >>> parse_time(1793296800000) == parse_time("Thu, 29 Oct 2026 18:00:00 GMT")
    True
    >>> parse_time("01/02/2026")
    Traceback (most recent call last):
    ValueError: '01/02/2026' could be day-first or month-first; write it as YYYY-MM-DD
    """
    if isinstance(value, str):
        value = value.strip()
    if _SERIAL.fullmatch(str(value)):
        raise ValueError(f"{value} looks like a spreadsheet's day number; write it as YYYY-MM-DD")
    try:
        # Eight digits are a compact date: as epoch seconds they would fall before 1974.
        compact = isinstance(value, str) and len(value) == 8 and value.isdigit()
        time = _spelled(str(value)) if compact else _STANDARD.validate_python(value)
    except ValidationError:
        time = _spelled(str(value)[:100])
    try:
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError(f"{value!r} is out of range") from None


def _spelled(text: str) -> datetime:
    text = _DOTTED.sub(r"\3-\2-\1", text)  # With dots, the day always comes first.
    # Two readings with different defaults agree only if the text leaves nothing open.
    day_first = not _YEAR_FIRST.match(text) and not text.isdigit()
    try:
        first = parser.parse(text, default=datetime(2000, 1, 1), tzinfos=_zone)
        second = parser.parse(text, default=datetime(2004, 3, 3), tzinfos=_zone)
        swapped = parser.parse(text, default=first, dayfirst=day_first, tzinfos=_zone)
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is not a time; write it as 2026-10-29T18:00:00Z") from None
    if first != second:
        raise ValueError(f"{text!r} lacks a day, month or year; write it as YYYY-MM-DD")
    if first != swapped:
        raise ValueError(f"{text!r} could be day-first or month-first; write it as YYYY-MM-DD")
    return first


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError(f"{name} names more than one time zone")
    return offset


Time = Annotated[datetime, BeforeValidator(parse_time)]
