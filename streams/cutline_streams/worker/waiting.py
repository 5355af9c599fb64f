"""The posts that a worker has put aside until their photos' hosts are back.

They hold no task and no photo. The commit's note lists their offsets, so a restart loses none.
"""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from time import monotonic

from faust.types import TP

from cutline_streams.fetch.hosts import Hosts
from cutline_streams.fetch.wait import Wait
from cutline_streams.fields import MEGABYTE
from cutline_streams.formats.inputs import Input
from cutline_streams.kafka.checkpoint import Checkpoint

MAX_WAITING = 200_000
KEPT_BYTES = 16 * MEGABYTE
"""The events that stay in RAM. The others are read from the topic again."""
HOLD_SECONDS, HOLD_RECORDS = 180, 1000
"""The committed offset stays at a waiting post until it is this old, or this far behind."""
_AT_ONCE = 256


@dataclass(order=True, slots=True)
class Entry:
    due: float
    tp: TP = field(compare=False)
    offset: int
    wait: Wait = field(compare=False)
    event: Input | None = field(compare=False)

    @property
    def size(self) -> int:
        """With an allowance for the objects around the event's bytes."""
        return len(self.event.value) + 1000 if self.event else 0


class Waiting:
    """One line for each host's failed photos, and one for those that have had no request."""

    def __init__(self) -> None:
        self._since: dict[TP, dict[int, float]] = defaultdict(dict)
        """By offset. A post stays here while it is tried again."""
        self._lines: dict[tuple[str, bool], list[Entry]] = {}
        self._kept_bytes = 0
        self._share = 0.0
        """Of the latest thousand or so posts, the share that had to wait."""

    def __len__(self) -> int:
        return sum(map(len, self._since.values()))

    @property
    def is_full(self) -> bool:
        return len(self) >= MAX_WAITING

    def resume(self, tp: TP, checkpoint: Checkpoint) -> None:
        for offset in checkpoint.waiting:
            self.add(tp, offset, Wait(), None)
            if offset < checkpoint.offset:
                self._since[tp][offset] = -math.inf

    def add(self, tp: TP, offset: int, wait: Wait, event: Input | None) -> None:
        if offset not in self._since[tp]:
            self._since[tp][offset] = wait.since
            self._share += (1 - self._share) / 1000
        entry = Entry(wait.due, tp, offset, wait, event)
        if self._kept_bytes + entry.size > KEPT_BYTES:
            entry.event = None
        self._kept_bytes += entry.size
        heapq.heappush(self._lines.setdefault((wait.host, bool(wait.failure)), []), entry)

    def finish(self, tp: TP, offset: int) -> None:
        """For every record, whether it waited or not."""
        if self._since[tp].pop(offset, None) is None:
            self._share -= self._share / 1000

    def checkpoint(self, tp: TP, end: int, topic_id: str | None) -> Checkpoint:
        """`end` is the offset before which each record is finished, or is here."""
        since, recent = self._since[tp], monotonic() - HOLD_SECONDS
        offsets = sorted(offset for offset in since if offset < end)
        holding = (o for o in offsets[-HOLD_RECORDS:] if since[o] > recent)
        offset = next((o for o in holding if end - o <= HOLD_RECORDS), end)
        return Checkpoint(offset, end, offsets, topic_id)

    def take_due(self, hosts: Hosts) -> list[Entry]:
        """The posts to try now: those whose hosts will take a request, and those to give up."""
        taken, now = self._shed(), monotonic()
        for key, line in list(self._lines.items()):
            if line[0].due > now:
                continue
            host, first = hosts[line[0].wait.host], line[0].wait
            room = 1 if host.is_probed(first) else 32 if host.down else _AT_ONCE
            room *= host.admits(first) and not host.is_jammed(first)
            for number in range(_AT_ONCE):
                if not line or line[0].due > now:
                    break
                if number >= room and not hosts.is_overdue(line[0].wait, in_worker=True):
                    break
                taken.append(heapq.heappop(line))
            if not line:
                del self._lines[key]
        self._kept_bytes -= sum(entry.size for entry in taken)
        return taken

    def _shed(self) -> list[Entry]:
        """With no room left, give up some of the longest line, unless most posts have to wait.

        Then a pause holds up few others, and leaves no dead letters.
        """
        if not (self.is_full and self._lines) or self._share > 0.5:
            return []
        key = max(self._lines, key=lambda each: len(self._lines[each]))
        line = self._lines[key]
        shed = [heapq.heappop(line) for _ in range(min(_AT_ONCE, len(line)))]
        if not line:
            del self._lines[key]
        for entry in shed:
            failure = entry.wait.failure or "too many posts are waiting for it"
            entry.wait = replace(entry.wait, since=-math.inf, failure=failure)
        return shed
