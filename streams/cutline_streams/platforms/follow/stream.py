"""What the follower needs of a platform's stream."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Protocol

from cutline_streams.formats.platforms import Fields, NotAPost


@dataclass(frozen=True)
class Event:
    frame: bytes
    """As the platform sent it."""
    position: int = 0
    identity: str | None = None
    """The same whenever the platform sends this event. None if it never sends it again."""


@dataclass(frozen=True)
class Batch:
    events: list[Event]
    cursor: int
    """Where to resume once these events are on the topic."""


class Stream(Protocol):
    name: str
    """Streams with the same name can resume from each other's cursors."""
    ticks: int
    """How far a position moves in a second. Positions count from 1970."""
    overlap: int
    """How far before the cursor `read` resumes, since events come slightly out of order."""

    def read(self, cursor: int | None) -> AsyncGenerator[Batch]:
        """One connection's events, from the cursor or else from now. It ends with `Unavailable`."""

    def convert(self, event: Fields) -> Fields | NotAPost: ...
