"""The words of a post or of an earlier use, with the places and dates that they state."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import regex

from cutline_models.memory.uses import Provenance, Use
from cutline_models.words.cleaning import readable
from cutline_models.words.dates import StatedDate, find_dates, parse_taken
from cutline_models.words.passages import Passage, split
from cutline_models.words.places import NamedPlace

FindPlaces = Callable[[str, str | None, bool], list[NamedPlace]]

_WORD = regex.compile(r"\w+")
_NAMED_YEAR = regex.compile(r"(?<=\p{Lu}\p{L}+ )(?:19|20)[0-9]{2}\b|\b(?:19|20)[0-9]{2}(?= \p{Lu})")
_CAPTION_LENGTH = 700
"""Characters of an earlier caption that are compared."""


@dataclass(frozen=True)
class Account:
    text: str
    places: tuple[NamedPlace, ...]
    dates: tuple[StatedDate, ...]


class Accounts:
    def __init__(self, find_places: FindPlaces) -> None:
        self._find_places = find_places
        self._earlier = lru_cache(2048)(self._read_earlier)

    def of_post(self, passage: Passage, posted: date | None) -> Account:
        places = self._find_places(passage.text, passage.lang, False)
        dates = find_dates(passage.text, passage.lang, posted)
        return Account(passage.text, tuple(places), tuple(dates))

    def of_use(self, use: Use) -> Account:
        return self._earlier(use.text, use.provenance, use.seen_at and use.seen_at.date())

    def _read_earlier(self, original: str, stated: Provenance, day: date | None) -> Account:
        """The source's own place and date come first, and its date stands for the caption's."""
        caption = next(iter(split(original[: 4 * _CAPTION_LENGTH], length=_CAPTION_LENGTH)), None)
        text, lang = (caption.text, caption.lang) if caption else ("", None)
        places = self._find_places(f"in {stated.place}", lang, True) if stated.place else []
        places += self._find_places(text, lang, True)
        dates = [taken] if (taken := parse_taken(stated.taken)) else find_dates(text, lang, day)
        if fields := ", ".join(filter(None, [stated.place, stated.taken])):
            text = f"{text} ({fields})" if text else f"A photo taken in {fields}."
        return Account(text, tuple(places), tuple(dates))


def as_read(post: Account, earlier: Account) -> tuple[str, str]:
    """The pair for the network, in which each character of the post keeps its place.

    An event may be named for the year before or after its own, as Euro 2020 was. So a year in a
    name that is one off the caption's is read as the caption's. A post that is only a place, or a
    place and a time, says where the photo is from, and that is spelled out.
    """
    years = {
        first.year for each in earlier.dates for first, _ in each.readings if not each.yearless
    }

    def read(year: regex.Match[str]) -> str:
        dated = any(each.span[0] <= year.start() < each.span[1] for each in post.dates)
        near = [str(each) for each in sorted(years) if abs(each - int(year[0])) == 1]
        return year[0] if dated or not near or year[0] in earlier.text else near[0]

    spelled = f". This photo was taken in {post.places[0].name}." if _is_dateline(post) else ""
    return earlier.text, _NAMED_YEAR.sub(read, post.text) + spelled


def _is_dateline(post: Account) -> bool:
    spans = [each.span for each in post.places] + [each.span for each in post.dates]
    words = (word.start() for word in _WORD.finditer(post.text))
    return bool(post.places) and all(any(a <= at < b for a, b in spans) for at in words)


@lru_cache(1024)
def wording(text: str) -> str:
    """What stays the same when a caption is copied.

    >>> wording("RT @ana: FLOODS in #Valencia!! 😱 https://t.co/x")
    'floods in valencia'
    """
    return " ".join(_WORD.findall(readable(text).value.casefold()))


def likeness(one: str, other: str) -> float:
    """The share of their runs of four characters that two texts have in common."""
    ours, theirs = ({text[at : at + 4].lower() for at in range(len(text))} for text in (one, other))
    return len(ours & theirs) / max(len(ours | theirs), 1)
