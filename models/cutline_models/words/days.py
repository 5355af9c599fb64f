"""A stated date as ranges of days, and the arithmetic on them."""

import calendar
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

import regex
from dateutil.relativedelta import relativedelta

from cutline_models.words.calendar_words import FEW, WEEKDAYS
from cutline_schemas.verdict import Span

Days = tuple[date, date]
"""The first and the last."""

_TAKEN = regex.compile(r"\s*(\d{4})(?:-?(\d\d)(?:-?(\d\d))?)?(?:[T ].*)?\s*")
_LENGTHS = {"year": 365.25, "month": 30.44, "week": 7, "day": 1, "hour": 1 / 24, "minute": 1 / 1440}


@dataclass(frozen=True)
class StatedDate:
    words: str
    span: Span
    readings: tuple[Days, ...]
    """Each way to read it. There is none for "today" in a post whose day is unknown."""
    relative: bool = False
    """Whether it counts from the post's day."""
    yearless: bool = False
    """As in "on April 20". The reading is the latest before the post, but any year fits."""


def on_day(day: date) -> StatedDate:
    return StatedDate(day.isoformat(), (0, 10), ((day, day),))


def parse_taken(taken: str | None) -> StatedDate | None:
    """An ISO date, month or year, as `Provenance.taken` has it.

    >>> parse_taken("2020-02").readings
    ((datetime.date(2020, 2, 1), datetime.date(2020, 2, 29)),)
    """
    if not taken or not (match := _TAKEN.fullmatch(taken)):
        return None
    readings = days_of(*(int(part or 0) for part in match.groups()))
    return StatedDate(taken, (0, len(taken)), readings) if readings else None


def days_apart(one: StatedDate, other: StatedDate) -> int | None:
    """The least gap between any of their readings: 0 if they overlap, and None if one has none."""
    gaps = []
    for first, last in one.readings:
        for other_first, other_last in other.readings:
            shifts = [0]
            if one.yearless or other.yearless:
                shifts = [other_first.year - first.year + each for each in (-1, 0, 1)]
            for years in shifts:
                shift = timedelta(round(years * 365.2425))
                with suppress(OverflowError):
                    gap = max(other_first - (last + shift), first + shift - other_last)
                    gaps.append(max(gap.days - bool(years), 0))
    return min(gaps, default=None)


def days_of(year: int, month: int = 0, day: int = 0) -> tuple[Days, ...]:
    """A year, a month or a day. It is empty if there is no such date."""
    try:
        last_day = day or calendar.monthrange(year, month or 12)[1]
        return ((date(year, month or 1, day or 1), date(year, month or 12, last_day)),)
    except ValueError:
        return ()


def latest(month: int, day: int, posted: date | None) -> tuple[Days, ...]:
    """The last such day or month that had begun when the post was made."""
    until = posted or date(2000, 12, 31)
    years = range(until.year, until.year - 9, -1)
    found = (days for year in years for days in days_of(year, month, day))
    return next(((days,) for days in found if (days[0] - until).days <= 1), ())


def named(unit: str, offset: int, posted: date) -> tuple[Days, ...]:
    """The days of "yesterday", "last month", "Friday" or "last Friday"."""
    if unit in WEEKDAYS:
        back = (posted.weekday() - WEEKDAYS.index(unit)) % 7
        # People differ on which Friday "last Friday" is, and "on Friday" may be the coming one.
        backs = (back or 7, (back or 7) + 7) if offset else (back, back - 7)
        return tuple((day := posted - timedelta(each), day) for each in backs)
    if unit == "week":
        monday = posted + timedelta(7 * offset - posted.weekday())
        return ((monday - timedelta(2), monday + timedelta(6)),)
    if unit == "day":
        return ((day := posted + timedelta(offset), day),)
    if unit == "year":
        return days_of(posted.year + offset)
    then = posted + relativedelta(months=offset)
    return days_of(then.year, then.month)


def ago(unit: str, count: int, posted: date) -> tuple[Days, ...]:
    """People round, so "two years ago" is anything from one to three."""
    least, most = (1, 10) if count == FEW else (count - 1, count + 1)
    if unit == "day" and count != FEW:
        least = most = count
    first = posted - timedelta(-int(-most * _LENGTHS[unit] // 1))
    return ((first, posted - timedelta(int(max(least, 0.5) * _LENGTHS[unit]))),)
