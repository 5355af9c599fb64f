"""One language's words for dates, from CLDR (babel, dateparser, unicode-rbnf) and our additions."""

import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from importlib import import_module, resources
from typing import Any

import regex
from babel import Locale, localedata
from babel.dates import TIMEDELTA_UNITS, format_timedelta, get_relative_name
from unicode_rbnf import RbnfEngine

from cutline_models.words.letters import fold

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
FEW = -1
"""The number that "a few" stands for."""

_UNITS = ("year", "month", "week", "day", "hour", "minute")
_PHRASES = {
    "today": ("day", 0),
    "yesterday": ("day", -1),
    "two_days_ago": ("day", -2),
    "this_week": ("week", 0),
    "last_week": ("week", -1),
    "last_month": ("month", -1),
    "last_year": ("year", -1),
}
_OPTIONAL_MARK = regex.compile("[\u093c\u064b-\u0652]")
"""Hindi's nukta and Arabic's vowels, which most writers leave out."""


@dataclass(frozen=True)
class CalendarWords:
    """Every word is folded. Units are those of `_UNITS` and `WEEKDAYS`."""

    months: dict[str, int]
    short_months: dict[str, int]
    named: dict[str, tuple[str, int]]
    """The unit, and how many of it from the post's day: "yesterday" is ("day", -1)."""
    ago: dict[str, set[str]]
    """By unit: phrases in which `{n}` is a number."""
    numbers: dict[str, int]
    before_year: set[str]
    after_year: set[str]
    during: set[str]


def calendar_words(lang: str) -> CalendarWords | None:
    """None for a language that CLDR does not have."""
    if lang == "und" or not localedata.exists(lang):
        return None
    locale, ours, more = Locale.parse(lang), _ours(lang), _dateparser(lang)
    full = [*_month_names(locale, "wide"), *_numbered(ours.get("months", []))]
    short = list(_month_names(locale, "abbreviated"))
    for number, english in Locale("en").months["format"]["wide"].items():
        for name in more.get(english.lower(), []):
            (full if len(name) > 4 else short).append((name, number))
    phrases = [(each, _PHRASES[key]) for key in _PHRASES for each in ours.get(key, [])]
    phrases += zip(ours.get("weekdays", []), ((each, 0) for each in WEEKDAYS), strict=False)
    return CalendarWords(
        _spelled(each for each in full if not each[0][0].isdigit()),
        _spelled(each for each in short if not each[0][0].isdigit()),
        _spelled([*_named(locale), *phrases]),
        {unit: _spellings(_ago(locale, unit, ours, more)) for unit in _UNITS},
        _spelled(_numbers(lang, ours)),
        *(_spellings(ours.get(key, [])) for key in ("before_year", "after_year", "during")),
    )


def _month_names(locale: Locale, width: str) -> Iterator[tuple[str, int]]:
    for context in ("format", "stand-alone"):
        yield from ((name, number) for number, name in locale.months[context][width].items())


def _numbered(names: list[str]) -> Iterator[tuple[str, int]]:
    return ((name, number) for number, name in enumerate(names, 1))


def _named(locale: Locale) -> Iterator[tuple[str, tuple[str, int]]]:
    for number, weekday in enumerate(WEEKDAYS):
        name = locale.days["format"]["wide"][number]
        yield name, (weekday, 0)
        # "This Friday" has the form that follows a preposition: "в пятницу", "上周五".
        this = get_relative_name(weekday, 0, locale=locale) or ""
        yield from ((word, (weekday, 0)) for word in this.split() if word[:3] == name[:3])
    for unit in (*WEEKDAYS, "year", "month", "week", "day"):
        for offset in (0, -1, -2):
            if phrase := get_relative_name(unit, offset, locale=locale):
                yield phrase, (unit, offset)
    if now := get_relative_name("second", 0, locale=locale):
        yield now, ("day", 0)


def _ago(
    locale: Locale, unit: str, ours: dict[str, list[str]], more: dict[str, Any]
) -> Iterator[str]:
    seconds = dict(TIMEDELTA_UNITS)[unit]
    for count in (1, 2, 3, 5, 11):  # Each plural form
        past = timedelta(seconds=-count * seconds)
        phrase = format_timedelta(past, unit, 1000, True, locale=locale)  # type: ignore[arg-type]
        # Arabic's dual has no digit.
        yield (
            regex.sub(r"\d+", "{n}", phrase) if regex.search(r"\d", phrase) else f"{phrase}={count}"
        )
    for name in [*more.get(unit, []), *ours.get(unit, [])]:
        if len(name) > 1 or not name.isascii():
            yield from (each.replace("{unit}", name) for each in ours.get("ago", []))


def _numbers(lang: str, ours: dict[str, list[str]]) -> Iterator[tuple[str, int]]:
    yield from ((word, 1) for word in ours.get("one", []))
    yield from ((word, FEW) for word in ours.get("few", []))
    if lang in RbnfEngine.get_supported_languages():
        engine = RbnfEngine.for_language(lang)
        for number in (*range(1, 31), *range(40, 101, 10)):
            for words in engine.format_number(number).text_by_ruleset.values():
                yield words.replace("\xad", ""), number


def _spellings(phrases: Iterable[str]) -> set[str]:
    folded = {" ".join(fold(phrase).split()).rstrip(".॰") for phrase in phrases}
    return folded | {_OPTIONAL_MARK.sub("", phrase) for phrase in folded}


def _spelled(meanings: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    return {each: meaning for phrase, meaning in meanings for each in _spellings([phrase])}


def _dateparser(lang: str) -> dict[str, Any]:
    with suppress(ModuleNotFoundError):
        return dict(import_module(f"dateparser.data.date_translation_data.{lang}").info)
    return {}


def _ours(lang: str) -> dict[str, list[str]]:
    return {key: entries.split(", ") for key, entries in _additions().get(lang, {}).items()}


@cache
def _additions() -> dict[str, dict[str, str]]:
    file = resources.files(__package__) / "calendar_words.toml"
    return tomllib.loads(file.read_text("utf-8"))
