"""Where two captions of one photo name different places, times or people."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from cutline_models.judge.wording import stems
from cutline_models.words.context import Context, Mention, When
from cutline_models.words.places import Place, find

Ground = Literal["country", "region", "time", "person"]

SLACK = timedelta(3)
"""Between the day a photo was taken and the day that a caption gives for its story."""


@dataclass(frozen=True)
class Account:
    """A caption, with the day on which it was posted."""

    text: str
    context: Context
    day: date | None


def differences(new: Account, old: Account) -> Iterator[tuple[Ground, Mention | When]]:
    """Each with the new caption's words for it. One place or time in common is agreement."""
    ours, theirs = _places(new), _places(old)
    pairs = [
        (a, b) for here in ours.values() for a in here for there in theirs.values() for b in there
    ]
    repeated = _names_any(new, list(theirs)) or _names_any(old, list(ours))
    if pairs and not repeated and not any(a.is_near(b) for a, b in pairs):
        abroad = all(a.country != b.country for a, b in pairs)
        yield "country" if abroad else "region", next(iter(ours))
    claimed, known = _days(new), _days(old)
    overlap = any(
        a[0] - SLACK <= b[1] and b[0] - SLACK <= a[1]
        for a in claimed.values()
        for b in known.values()
    )
    if claimed and known and not overlap and not new.context.looks_back:
        yield "time", next(iter(claimed))
    people, others = new.context.people, [each for each in old.context.people if not each.denied]
    strangers = not any(stems(person.words) & stems(old.text) for person in people)
    if people and strangers and any(not stems(each.words) & stems(new.text) for each in others):
        yield "person", people[0]


def share_a_name(new: Account, old: Account) -> bool:
    return any(
        stems(mention.words) & stems(other.text)
        for one, other in ((new, old), (old, new))
        for mention in (*one.context.places, *one.context.people, *one.context.names)
        if not mention.denied and not _denies(other, mention)
    )


def _places(account: Account) -> dict[Mention, frozenset[Place]]:
    stated = (mention for mention in account.context.places if not mention.denied)
    return {mention: places for mention in stated if (places := find(mention.words))}


def _days(account: Account) -> dict[When, tuple[date, date]]:
    times = (when for when in account.context.times if when.days or when.of_taking)
    return {when: days for when in times if (days := when.on(account.day))}


def _names_any(account: Account, mentions: list[Mention]) -> bool:
    """By its bare words, since the parser misses many a name."""
    return any(
        stems(mention.words) and stems(mention.words) <= stems(account.text)
        for mention in mentions
        if not _denies(account, mention)
    )


def _denies(account: Account, mention: Mention) -> bool:
    context = account.context
    denied = (each for each in (*context.places, *context.people, *context.names) if each.denied)
    return any(stems(each.words) & stems(mention.words) for each in denied)
