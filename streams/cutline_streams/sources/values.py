"""Text, times and markup as publishers really write them."""

import html
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date
from email.utils import parsedate_to_datetime
from typing import Any

import html_text
from lxml import etree
from w3lib import encoding

from cutline_schemas.post import encodable
from cutline_schemas.times import parse_time

MAX_CAPTION = 4000
DAY = 86_400

_PARTIAL_DATE = re.compile(r"(\d{4})(?:[-:/]?(\d\d))?(?:[-:/]?(\d\d))?(?!\d)")
_YEAR = re.compile(r"(?<!\d)(?:18|19|20)\d\d(?!\d)")
_FEED_ITEM = re.compile(r"<(item|entry)[\s>].*?(?:</\1>|\Z)", re.DOTALL)
_LINE_BREAK = re.compile(r"(?i)</?[bh]r ?/?>")
_LOOSE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.DOTALL
)


def line(value: object) -> str:
    """Plain text on one line. What is not text is empty."""
    text = value[: 4 * MAX_CAPTION] if isinstance(value, str) else ""
    return str(encodable(" ".join(text.replace("\0", " ").split())[:MAX_CAPTION]))


def plain(markup: object) -> str:
    """The words of a piece of HTML.

    >>> plain("<p>Rain &amp; wind</p><p>in&nbsp;Leeds<script>x()</script></p>")
    'Rain & wind in Leeds'
    """
    if not isinstance(markup, str):
        return ""
    if "<" in markup:
        return line(html_text.extract_text(encodable(markup), guess_layout=False))
    return line(html.unescape(markup))


def listed(value: Any) -> list[Any]:
    """A field that may hold nothing, one value or several."""
    return [each for each in (value if isinstance(value, list) else [value]) if each is not None]


def moment(*values: object) -> float | None:
    """The first value that is a believable time. A wrong clock must not date a photo."""
    for value in filter(None, values):
        for parse in (parse_time, parsedate_to_datetime):
            with suppress(ValueError, TypeError, AttributeError, OverflowError):
                read = parse(value)  # type: ignore[arg-type]
                seconds = read.replace(tzinfo=read.tzinfo or UTC).timestamp()
                if abs(seconds) > DAY and read.year > 1825 and seconds < time.time() + DAY:
                    return seconds
    return None


def taken(value: object, caption: str = "") -> str | None:
    """When a photo was taken, as an ISO date, month or year, and in the photographer's zone.

    Agencies stamp a file photo with the day of its reissue, so a date gives way to an earlier year
    in the caption.

    >>> taken("20150402"), taken("2015-04-02T23:30:00-05:00"), taken("19980000")
    ('2015-04-02', '2015-04-02', '1998')
    >>> taken("20150402", "File photo dated 24-06-2014")
    """
    match = _PARTIAL_DATE.match(str(value or "").strip())
    if not match:
        return None
    year, month, day = (int(part or 0) for part in match.groups())
    try:
        first = date(year, month or 1, day or 1).isoformat()
    except ValueError:
        return None
    if not moment(first) or any(int(named) < year for named in _YEAR.findall(caption)):
        return None
    return first[: 10 if month and day else 7 if month else 4]


def place(names: Iterable[object]) -> str | None:
    """From the smallest place to the largest.

    >>> place(["Leeds", "-", None, "United Kingdom"])
    'Leeds, United Kingdom'
    """
    stated = [name for name in map(line, names) if any(map(str.isalpha, name))]
    return ", ".join(dict.fromkeys(stated)) or None


def decoded(data: bytes, content_type: str | None = None) -> str:
    """By its byte order mark, its header or its own declaration. Else UTF-8, or Windows' Latin."""
    marked, mark = encoding.read_bom(data)
    stated = (
        marked
        or encoding.http_content_type_encoding(content_type)
        or encoding.html_body_declared_encoding(data)
    )
    if stated:
        return encoding.to_unicode(data[len(mark or b"") :], stated)
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def xml(text: str) -> Any:
    """The root element, or None. No entity is expanded, and a flaw stays within its feed item.

    Each `&` that begins none of XML's own escapes becomes text, so `&nbsp;` reaches `plain`.
    """
    text = _LOOSE_AMPERSAND.sub(lambda match: match[1] or "&amp;", text.replace("\0", "").lstrip())
    root = _parsed(text, recover=False)
    return _parsed(_FEED_ITEM.sub(_mended, text), recover=True) if root is None else root


def _mended(item: re.Match[str]) -> str:
    element = _parsed(_LINE_BREAK.sub(" ", item[0]), recover=True)
    return "" if element is None else str(etree.tostring(element, encoding=str))


def _parsed(text: str, recover: bool) -> Any:
    parser = etree.XMLParser(
        encoding="utf-8",
        recover=recover,
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        return etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError:
        return None
