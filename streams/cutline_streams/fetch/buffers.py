"""Keeps the bytes of unfinished downloads within a budget, whatever the hosts do."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from time import monotonic

from cutline_streams.fields import MEGABYTE

BUDGET = 64 * MEGABYTE
"""For all unfinished posts but the oldest, which may always go on."""
SMALL, SMALL_BUDGET = 2 * MEGABYTE, 96 * MEGABYTE
"""A post below this size has the larger budget, so that large ones cannot crowd it out."""
STALLED_AFTER = 1
"""Seconds in which a post must get another `_STEP` of bytes, if others need the room."""
_STEP = 1 << 18
_LONGEST_BLOCK = 5


class Dropped(Exception):
    """The post's bytes were dropped to make room. It is no fault of the post or its host."""


class Buffer:
    """What has arrived of one post's photos, by their index."""

    def __init__(self, stop: asyncio.Timeout) -> None:
        self.chunks: dict[int, list[bytes]] = {}
        self.size = 0
        self.moved = monotonic()
        self.stop = stop


class Buffers:
    def __init__(self, backed_up: Callable[[], bool]) -> None:
        """`backed_up` says whether the later stages hold too many photos to take more."""
        self.size = 0
        self._backed_up = backed_up
        self._open: dict[Buffer, None] = {}
        """In the order of their first bytes, so that no other can overtake the oldest."""

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Buffer]:
        """The block is cancelled, and ends in `Dropped`, if its room is needed."""
        try:
            async with asyncio.timeout(None) as stop:
                buffer = Buffer(stop)
                self._open[buffer] = None
                try:
                    yield buffer
                    if buffer not in self._open:
                        raise Dropped
                finally:
                    self._close(buffer)
        except TimeoutError:
            raise Dropped from None

    async def add(self, buffer: Buffer, index: int, chunk: bytes) -> None:
        await self.make_room(buffer)
        if buffer not in self._open:
            raise Dropped
        if not buffer.size:
            self._open[buffer] = self._open.pop(buffer)
        if not buffer.size or (buffer.size + len(chunk)) // _STEP > buffer.size // _STEP:
            buffer.moved = monotonic()
        buffer.chunks.setdefault(index, []).append(chunk)
        buffer.size += len(chunk)
        self.size += len(chunk)

    def discard(self, buffer: Buffer, index: int) -> None:
        size = sum(map(len, buffer.chunks.pop(index, ())))
        buffer.size -= size
        self.size -= size

    async def make_room(self, buffer: Buffer) -> None:
        """Drop the posts that have stalled, and if that is not enough, wait for the others."""
        started = monotonic()
        while self._is_full(buffer):
            now = buffer.moved = monotonic()
            for other in [each for each in self._open if each.size]:
                if now - other.moved > STALLED_AFTER:
                    self._close(other)
                    other.stop.reschedule(0)
            if now - started > _LONGEST_BLOCK:
                raise Dropped
            if self._is_full(buffer):
                await asyncio.sleep(0.05)

    def _is_full(self, buffer: Buffer) -> bool:
        if self._backed_up():
            return True
        budget = SMALL_BUDGET if buffer.size < SMALL else BUDGET
        if self.size <= budget:
            return False
        oldest = next(each for each in self._open if each.size)
        return oldest is not buffer and self.size - oldest.size > budget

    def _close(self, buffer: Buffer) -> None:
        for index in list(buffer.chunks):
            self.discard(buffer, index)
        self._open.pop(buffer, None)
