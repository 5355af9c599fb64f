"""Finds the dates that a passage states. Whether one dates the photo is for the judge to say."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache

import regex

from cutline_models.words import days
from cutline_models.words.calendar_words import WEEKDAYS, CalendarWords, calendar_words
from cutline_models.words.days import Days, StatedDate, days_apart, on_day, parse_taken
from cutline_models.words.letters import UNSPACED, capitals_mark_names, fold

__all__ = ["StatedDate", "days_apart", "find_dates", "on_day", "parse_taken"]

Match = regex.Match[str]

_BY_SCRIPT = {
    regex.compile(r"\p{Cyrillic}"): ("ru", "uk"),
    regex.compile(r"\p{Han}"): ("zh", "ja"),
    regex.compile(r"\p{Arabic}"): ("ar",),
    regex.compile(r"\p{Devanagari}"): ("hi",),
    regex.compile(r"\p{Hangul}"): ("ko",),
}
"""The languages that are read wherever their script appears, since posts mix languages."""
_KIN = {"ms": "id", "gl": "es", "ca": "es", "af": "nl"}
"""What a short text is often mistaken for."""

_START = rf"(?:(?<!\w)|(?<=[{UNSPACED}]|\bو)|(?=[{UNSPACED}]))"
_END = rf"(?:(?!\w)|(?<=[{UNSPACED}\p{{Hangul}}])|(?=[{UNSPACED}\p{{Hangul}}]))"
_NUMBER_START = rf"(?<![^\W{UNSPACED}]|\d[.,:/-]|\p{{Sc}} ?|[#+])"
_NUMBER_END = rf"(?![^\W{UNSPACED}\p{{Hangul}}]|[.,:/]\d| ?[%\p{{Sc}}+])"
_YEAR = r"(?P<year>(?:1[6-9]|20)\d\d)"
_ORDINAL = r"(?P<ordinal>st|nd|rd|th|er|o|°|-?го|-?е)?"
_UNTIL = rf"\.?(?:-| (?:to|and|al|au|bis|y|et|und) )(?P<until>[0-3]?\d){_ORDINAL}"
_DAY = rf"(?P<day>[0-3]?\d){_ORDINAL}(?:{_UNTIL})?"
_OF = r"(?:[.,]{0,2} ?(?:(?:of|del?|do|van|nam|عام|من عام|سنة) )?|[/-])"

_NUMERIC = regex.compile(
    rf"{_NUMBER_START}(?:{_YEAR}(?P<mark>[-/.]) ?(?P<month>[01]?\d)(?P=mark) ?(?P<day>[0-3]?\d)"
    r"(?:t[\d:.]+z?)?"
    rf"|(?P<one>[0-3]?\d)(?P<mark>[-/]|\. ?)(?P<other>[0-3]?\d)(?P=mark){_YEAR}"
    r"|(?P<one>[0-3]?\d)/(?P<other>[0-3]?\d)/(?P<short>\d\d)"
    r"|(?P<one>[0-3]\d)\.(?P<other>[01]\d)\.(?P<short>\d\d)"
    rf"|(?P<month>[01]\d)/{_YEAR}){_NUMBER_END}"
    rf"|(?<!\d)(?:{_YEAR} ?[年년](?![前間间来來代]| ?전)|(?=\d\d? ?[月월] ?\d))"
    r"(?: ?(?P<month>[01]?\d) ?[月월](?: ?(?P<day>[0-3]?\d) ?[日号號일])?|(?<=[年년]))"
)
_LONE_YEAR = regex.compile(
    rf"{_NUMBER_START}{_YEAR}(?:-{_YEAR}|(?<=0)(?P<decade>'?s))?"
    rf"(?:(?=г\b|r\b)|{_NUMBER_END})(?!-\d)"
)
_WORD_BEFORE = regex.compile(r"(?r)(\w[\w']*\.?)[ -]\Z")
_WORD_AFTER = regex.compile(r"[ '-]?(\w+)")
_NAME_BEFORE = regex.compile(r"(?r)(?:[\w,] \p{Lu}\w+|\b\p{Lu}{2,}) \Z")
_ALSO_VERBS = ("may", "march", "mar")


def find_dates(text: str, lang: str | None, posted: date | None) -> list[StatedDate]:
    """The dates in a cleaned text, in order. `posted` is the day that "today" means.

    >>> for each in find_dates("Euro 2020, hace dos días o el 03/04/2019", "es", date(2026, 5, 9)):
    ...     print(each.words, *(first for first, _ in each.readings))
    hace dos días 2026-05-07
    03/04/2019 2019-04-03 2019-03-04
    """
    lang = lang or "en"
    others = [code for script, codes in _BY_SCRIPT.items() if script.search(text) for code in codes]
    languages = dict.fromkeys([lang, _KIN.get(lang, lang), *others, "en"])
    readers = [reader for code in languages if (reader := _reader(code))]
    folded = fold(text)
    found = list(_numeric(folded, posted))
    for reader in readers:
        found += reader.with_months(text, folded, posted)
        with suppress(OverflowError, ValueError):  # The post's own day is absurd.
            found += reader.relative(text, folded, posted)
    found += _years(text, folded, [reader.words for reader in readers])
    return [replace(each, words=text[slice(*each.span)]) for each in _longest(found, len(text))]


def _longest(found: list[StatedDate], length: int) -> list[StatedDate]:
    """Of those that overlap. "Friday" or "today" just before a full date is a part of it."""
    free, kept = [True] * length, []
    for each in sorted(found, key=lambda each: each.span[0] - each.span[1]):
        start, end = each.span
        if all(free[start:end]):
            free[start:end] = [False] * (end - start)
            kept.append(each)
    starts = {each.span[0] for each in kept if not each.relative and not each.yearless}
    return sorted(
        (each for each in kept if not _is_weekday_of(each, starts)), key=lambda each: each.span
    )


def _is_weekday_of(stated: StatedDate, starts: set[int]) -> bool:
    return stated.words in WEEKDAYS and any(stated.span[1] + gap in starts for gap in range(7))


def _numeric(folded: str, posted: date | None) -> Iterator[StatedDate]:
    for match in _NUMERIC.finditer(folded):
        if not match["one"]:
            yield from _stated(match, int(match["month"] or 0), posted)
            continue
        year = int(match["year"] or 2000 + int(match["short"]))
        if match["short"] and year > (posted.year + 1 if posted else 2040):
            year -= 100
        one, other = int(match["one"]), int(match["other"])
        readings = days.days_of(year, other, one) + days.days_of(year, one, other)
        if one and other and readings:
            yield StatedDate("", match.span(), tuple(dict.fromkeys(readings)))


def _stated(match: Match, month: int, posted: date | None) -> Iterator[StatedDate]:
    parts = match.groupdict()
    year, day, until = (int(parts.get(name) or 0) for name in ("year", "day", "until"))
    for first, last in days.days_of(year, month, day) if year else days.latest(month, day, posted):
        ends = days.days_of(first.year, month, until) if until > day else ()
        reading = first, ends[0][1] if ends else last
        yield StatedDate("", match.span(), (reading,), yearless=not year)


def _years(text: str, folded: str, languages: list[CalendarWords]) -> Iterator[StatedDate]:
    """Four digits are a year only where the words beside them say so, or where they stand alone."""
    for match in _LONE_YEAR.finditer(folded):
        start, end = match.span()
        before, after = _before(folded, start), _WORD_AFTER.match(folded, end)
        years = [int(each) for each in match.captures("year")]
        marked = after and any(after[1] in each.after_year for each in languages)
        led = any(before in each.before_year for each in languages)
        alone = not after and not before and not regex.match(r"\p{L}", text[start - 1 : start])
        if _follows_a_name(text, start, before, led) and after and marked:
            marked = not after[1].isascii()  # "Euro 2020'de", but "Москва 2019 года"
        # "The 2020 Olympics" is a name, and "a crowd of 2000 people" is a count.
        named = after and text[after.start(1)].isupper() and before in ("the", "a", "this", "that")
        counted = after and years[0] % 50 == 0 and not match["decade"] and _is_noun(after[1])
        if marked or alone or (led and not named and not counted):
            last = date(max(years) + 9 * bool(match["decade"]), 12, 31)
            yield StatedDate("", (start, end), ((date(min(years), 1, 1), last),))


def _is_noun(word: str) -> bool:
    """Nearly every word that may follow a year is short: "and", "when", "y", "a"."""
    return len(word) > 4 or word in ("men", "kids", "cars", "km", "kg", "m", "ft", "feet", "tons")


def _follows_a_name(text: str, start: int, before: str, led: bool) -> bool:
    return bool(before) and not led and text[max(start - len(before) - 1, 0)].isupper()


def _before(folded: str, start: int) -> str:
    match = _WORD_BEFORE.match(folded, max(start - 30, 0), start)
    word = match[1] if match else ""
    return word.removesuffix(".") if word == "c." or not word.endswith(".") else ""


def _any_of(phrases: Iterable[str]) -> str:
    longest_first = sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
    escaped = [regex.escape(each, literal_spaces=True) for each in longest_first]
    return "|".join(escaped or ["(?!)"])


class _Reader:
    """The patterns of one language."""

    def __init__(self, words: CalendarWords) -> None:
        self.words = words
        self._months = words.short_months | words.months
        month = rf"(?P<month>{_any_of(self._months)})(?![^\W\d{UNSPACED}])"
        self._with_month = regex.compile(
            rf"{_NUMBER_START}{_DAY}{_OF}{month}(?:{_OF}{_YEAR}(?!\d))?"
            rf"|{_START}{month}(?:\.? (?:the )?{_DAY}(?:{_OF}{_YEAR})?{_NUMBER_END}"
            rf"|{_OF}{_YEAR}(?!\d))?"
        )
        self._named = regex.compile(
            rf"{_START}(?:{_any_of(words.named)})(?<!今(?=\p{{Han}})){_END}"
        )
        self._ago: dict[str, tuple[str, int]] = {}
        for unit, phrases in words.ago.items():
            for phrase, _, count in (each.partition("=") for each in phrases):
                self._ago[phrase.replace(" ", "")] = unit, int(count or 0)
        forms = {each.partition("=")[0] for phrases in words.ago.values() for each in phrases}
        sides = [each.partition("{n}") for each in forms]
        lefts, rights = ({side[at].strip() for side in sides if side[1]} for at in (0, 2))
        whole = _any_of(left for left, number, _ in sides if not number)
        number = rf"(?P<n>(?<![\d.,])\d{{1,3}}|{_any_of(words.numbers)})"
        self._counted = regex.compile(
            rf"{_START}(?! )(?:(?P<left>{whole})|(?P<left>{_any_of(lefts)}) ?{number} ?"
            rf"(?P<right>{_any_of(rights).replace(' ', ' ?')})){_END}"
        )

    def with_months(self, text: str, folded: str, posted: date | None) -> Iterator[StatedDate]:
        for match in self._with_month.finditer(folded):
            if match["year"] or self._needs_no_year(text, folded, match):
                yield from _stated(match, self._months[match["month"]], posted)

    def _needs_no_year(self, text: str, folded: str, match: Match) -> bool:
        name, before = match["month"], _before(folded, match.start())
        capital = text[match.start("month")].isupper() and capitals_mark_names(text)
        if name not in self.words.months and not capital:
            return False
        if not match["day"]:
            plain = name in self.words.months and (name not in _ALSO_VERBS or capital)
            return plain and before in self.words.during
        return name not in _ALSO_VERBS or capital or bool(match["ordinal"]) or before == "on"

    def relative(self, text: str, folded: str, posted: date | None) -> Iterator[StatedDate]:
        readings: tuple[Days, ...]
        for match in self._named.finditer(folded):
            if not _is_in_a_name(text, *match.span()):
                unit, offset = self.words.named[match[0]]
                readings = days.named(unit, offset, posted) if posted else ()
                yield StatedDate(unit, match.span(), readings, relative=True)
        for match in self._counted.finditer(folded):
            form = match["left"] + (f"{{n}}{match['right']}" if match["n"] else "")
            if meaning := self._ago.get(form.replace(" ", "")):
                count = meaning[1] or self.words.numbers.get(match["n"]) or int(match["n"])
                readings = days.ago(meaning[0], count, posted) if posted else ()
                yield StatedDate("", match.span(), readings, relative=True)


def _is_in_a_name(text: str, start: int, end: int) -> bool:
    """As in "USA Today", "on Black Friday" and "the Sunday Times"."""
    if not text[start:end].istitle() or " " in text[start:end] or not capitals_mark_names(text):
        return False
    name_after = regex.match(r" \p{Lu}\p{Ll}", text[end : end + 3])
    in_sentence = regex.fullmatch(r"\p{Ll} ", text[max(start - 2, 0) : start])
    name_before = _NAME_BEFORE.match(text, max(start - 30, 0), start)
    return bool(name_before or (name_after and in_sentence and text[:start].endswith("he ")))


@cache
def _reader(lang: str) -> _Reader | None:
    words = calendar_words(lang)
    return _Reader(words) if words else None
