"""What a worker commits for a partition: an offset, and a note in the commit's metadata."""

import base64
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Self

MAX_NOTE = 4000
"""Kafka takes 4,096 bytes of metadata by default."""
_MOST_LISTED = 20_000
_END = "\0"
"""confluent-kafka reads a note as a C string, and would run past the end of one without this."""


@dataclass(frozen=True)
class Checkpoint:
    """Every record before `end` is finished, but for those in `waiting`.

    >>> Checkpoint(offset=7, end=50, waiting=(3, 7), topic_id="a").commit()[0]
    7
    >>> Checkpoint.read(*Checkpoint(7, 50, (3, 7), "a").commit())
    Checkpoint(offset=7, end=50, waiting=(3, 7), topic_id='a')
    """

    offset: int
    """The committed offset, which is all that Kafka's own tools see."""
    end: int
    waiting: Sequence[int] = ()
    """In rising order."""
    topic_id: str | None = None

    def is_stale(self, topic_id: str | None) -> bool:
        """Whether it is about an earlier topic of the same name."""
        return bool(self.topic_id and topic_id and self.topic_id != topic_id)

    def commit(self, max_note: int = MAX_NOTE) -> tuple[int, str]:
        """The offset and the note. The commit stops at the first record that has no room in it."""
        listed = min(len(self.waiting), _MOST_LISTED)
        while True:
            end = self.waiting[listed] if listed < len(self.waiting) else self.end
            offset = min(self.offset, end)
            fields = {"cutline": 1, "topic_id": self.topic_id, "offset": offset, "end": end}
            note = json.dumps({**fields, "waiting": _packed(self.waiting[:listed])}) + _END
            if len(note) <= max_note:
                return offset, note
            if not listed:
                return offset, ""
            listed = min(listed - 1, listed * max_note * 9 // (len(note) * 10))

    @classmethod
    def read(cls, offset: int, note: str | None) -> Self:
        """A note that is not ours, or whose offset a tool has since moved, is passed over."""
        try:
            fields = json.loads((note or "").removesuffix(_END))
            if (fields["cutline"], fields["offset"]) == (1, offset):
                return cls(offset, fields["end"], _unpacked(fields["waiting"]), fields["topic_id"])
        except (ValueError, KeyError, TypeError, zlib.error):
            pass
        return cls(offset, offset)


def _packed(offsets: Sequence[int]) -> str:
    steps = " ".join(str(after - before) for before, after in pairwise([0, *offsets]))
    return base64.b85encode(zlib.compress(steps.encode())).decode() if offsets else ""


def _unpacked(text: str) -> tuple[int, ...]:
    steps = zlib.decompress(base64.b85decode(text)).split() if text else []
    return tuple(accumulate(map(int, steps)))
