"""What the gazetteer knows of a place, and how names are spelled for looking them up."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, Literal

import regex

from cutline_models.words.letters import UNSPACED, fold

TOKEN = regex.compile(rf"[\p{{Katakana}}ー]++|[{UNSPACED}]|[^\W{UNSPACED}]++|~")
"""A word, or one character of a script that has no spaces."""

_OPTIONAL = regex.compile("[\u093c\u064b-\u0652\u0640]")
_SHORTENED = {"saint": "st", "sankt": "st", "mount": "mt", "fort": "ft"}


@dataclass(frozen=True)
class Place:
    code: str
    """A country's ISO code, or the GeoNames code of a region or a town."""
    name: str
    kind: Literal["town", "region", "country", "area"]
    within: tuple[str, ...]
    """The codes of all that hold it."""
    people: int
    box: tuple[float, ...] = ()
    """South, west, north and east, in degrees. A region's is drawn around its towns."""
    parts: tuple[str, ...] = ()
    """The codes of what an informal area, such as the Balkans, covers."""


def key_of(name: str) -> str:
    """
    >>> key_of("Saint-Étienne"), key_of("巴黎")
    ('st etienne', '巴 黎')
    """
    if name.isascii() and name.isalpha():
        return word_key(name.lower())
    return " ".join(map(word_key, TOKEN.findall(fold(name))))


def word_key(folded: str) -> str:
    if folded.isascii():
        return _SHORTENED.get(folded, folded)
    return _OPTIONAL.sub("", folded).replace("ß", "ss")


@cache
def place_words() -> dict[str, Any]:
    return tomllib.loads((resources.files(__package__) / "place_words.toml").read_text("utf-8"))


def entries(listed: str) -> list[str]:
    return listed.split(", ") if listed else []
