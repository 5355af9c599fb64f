"""Each post's history: what happened to it, in which order, and what follows from that.

Records of one Kafka partition are ordered by their offsets, and others by when the memory first
saw them. A clock is asked one thing only: whether a post that arrives after an erasure from
elsewhere was written before it.
"""

import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from cutline_models.memory.database import Database, Row, marks
from cutline_schemas.review import ReviewDecision

Content = Literal["post", "private"]
Ending = Literal["deletion", "erasure"]
"""A deletion comes from the platform, and an erasure from `cutline memory forget`."""
Kind = Content | Ending | ReviewDecision
Fate = Literal["current", "replaced", "withdrawn", "deleted", "erased"]
"""A public record is withdrawn once its post has been made private."""

GONE: tuple[Fate, ...] = ("withdrawn", "deleted", "erased")
ENDINGS: tuple[Ending, ...] = ("deletion", "erasure")
RELEASED = "format 1"
"""The log of the erasures that a migration found."""
SKEW = 300
"""Seconds by which a deletion's clock may lag that of its post on another partition."""
LONGEST_BACKLOG = 86_400
"""How long before its arrival a record with no time is taken to have been written."""

_COLUMNS = "id, key, kind, log, position, at, stored_at, author_key, version"


@dataclass(frozen=True)
class Stamp:
    """Where and when a record was first written. One from a file has no log."""

    log: str | None = None
    position: int | None = None
    at: float | None = None
    redriven: bool = False


@dataclass(frozen=True)
class Event:
    id: int
    """The order of arrival."""
    key: str
    kind: Kind
    log: str | None = None
    position: int | None = None
    at: float | None = None
    stored_at: float = field(default_factory=time.time)
    author_key: str | None = None
    version: int | None = None

    @classmethod
    def new(cls, key: str, kind: Kind, stamp: Stamp, author_key: str | None = None) -> "Event":
        where = stamp.log, stamp.position, stamp.at
        return cls(sys.maxsize, key, kind, *where, author_key=author_key)

    @property
    def is_new(self) -> bool:
        return self.id == sys.maxsize


class History:
    """The events of one post or archive entry, with its author's endings."""

    def __init__(self, key: str, events: Iterable[Event]) -> None:
        self.key = key
        self.events = list(events)
        self.endings = [event for event in self.events if event.kind in ENDINGS]
        self.contents = in_order(event for event in self.events if event.kind not in ENDINGS)
        self._fates: dict[int, Fate] = {}
        self.deleted: set[int] = set()
        """The ids of the events that a deletion covers, whether or not an erasure does too."""
        reached: set[Kind] = set()
        for event in reversed(self.contents):
            reached |= {each.kind for each in self.endings if _covers(each, event)}
            self._fates[event.id] = _fate(event, reached)
            self.deleted |= {event.id} if "deletion" in reached else set()
            reached.add(event.kind)

    def adding(self, event: Event) -> "History":
        return History(self.key, [*(each for each in self.events if each.id != event.id), event])

    def fate(self, event: Event) -> Fate:
        return self._fates[event.id]

    @property
    def is_barred(self) -> bool:
        """Whether the id has been deleted or erased. If it is used again, nothing is kept."""
        own = any(ending.key == self.key for ending in self.endings)
        return own or not {"deleted", "erased"}.isdisjoint(self._fates.values())

    @property
    def versions(self) -> dict[int, Event]:
        """The last event of each version."""
        return {event.version: event for event in self.contents if event.version}

    @property
    def current(self) -> int | None:
        """The latest version that could be read. An edit whose photo has not come is none yet."""
        return self.version_before(None)

    def version_before(self, event: Event | None) -> int | None:
        end = self.contents.index(event) if event else None
        return next((each.version for each in self.contents[:end][::-1] if each.version), None)

    def find(self, stamp: Stamp) -> Event | None:
        known = (e for e in self.events if (e.log, e.position) == (stamp.log, stamp.position))
        return next(known, None) if stamp.log else None


def in_order(events: Iterable[Event]) -> list[Event]:
    """By arrival, with each log's events put in the order of their positions.

    >>> arrived = [Event(1, "", "post", "a", 7), Event(2, "", "post"), Event(3, "", "post", "a", 5)]
    >>> [event.id for event in in_order(arrived)]
    [3, 2, 1]
    """
    arrived = sorted(events, key=lambda event: event.id)
    logs: dict[str | None, list[Event]] = {}
    for event in sorted(arrived, key=lambda event: (event.position or 0, event.id), reverse=True):
        logs.setdefault(event.log, []).append(event)
    return [logs[event.log].pop() for event in arrived]


def load(database: Database, key: str, author_key: str | None = None) -> History:
    events = events_of(database, key)
    authors = {author_key, *(event.author_key for event in events)} - {None}
    if authors:
        query = f"SELECT {_COLUMNS} FROM history WHERE key IN ({marks(authors)})"
        events += map(_event, database.run(query, *authors))
    return History(key, events)


def events_of(database: Database, key: str) -> list[Event]:
    return list(map(_event, database.run(f"SELECT {_COLUMNS} FROM history WHERE key = ?", key)))


def event_at(database: Database, stamp: Stamp) -> Event | None:
    query = f"SELECT {_COLUMNS} FROM history WHERE log = ? AND position = ?"
    rows = database.run(query, stamp.log, stamp.position) if stamp.log else []
    return next(map(_event, rows), None)


def append(database: Database, event: Event) -> Event:
    """The record that a position holds does not change, but how it is read may: the last counts."""
    _, *values = vars(event).values()
    ((number,),) = database.run(
        f"""INSERT INTO history ({_COLUMNS.removeprefix("id, ")}) VALUES ({marks(values)})
        ON CONFLICT (log, position) DO UPDATE SET key = excluded.key, kind = excluded.kind,
        author_key = excluded.author_key, version = excluded.version RETURNING id""",
        *values,
    )
    return replace(event, id=number)


def link(database: Database, event: Event, version: int) -> Event:
    database.run("UPDATE history SET version = ? WHERE id = ?", version, event.id)
    return replace(event, version=version)


def _event(row: Row) -> Event:
    return Event(*row)


def _covers(ending: Event, event: Event) -> bool:
    if ending.log == event.log and ending.position is not None and event.position is not None:
        return event.position < ending.position
    written = event.stored_at - LONGEST_BACKLOG if event.at is None else event.at
    ended = (ending.at or ending.stored_at) + SKEW * (ending.kind == "deletion")
    return event.id < ending.id or written <= ended


def _fate(event: Event, later: set[Kind]) -> Fate:
    if "erasure" in later:
        return "erased"
    if "deletion" in later:
        return "deleted"
    if "private" in later and event.kind == "post":
        return "withdrawn"
    return "replaced" if later else "current"
