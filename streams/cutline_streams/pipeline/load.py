"""Keeps the posts in hand within bounds, so that memory stays flat whatever the backlog."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from cutline_streams.formats.inputs import Input
from cutline_streams.threads import from_thread

Result = TypeVar("Result")

MAX_BYTES = 256_000_000
MAX_PARKED = 2048
MAX_AHEAD = 10_000
"""How far `in_order` runs ahead of a post that is slow to finish."""


class Load:
    def __init__(self, limit: int = 1) -> None:
        self.limit = limit
        self.posts = 0
        self.parked = 0
        """Posts that wait on a stranger's slow host. They leave room for others."""
        self.event_bytes = 0
        self.photo_bytes = 0
        self._changed = asyncio.Event()

    @contextmanager
    def holding(self, **amounts: int) -> Iterator[None]:
        self.add(**amounts)
        try:
            yield
        finally:
            self.add(**{name: -amount for name, amount in amounts.items()})

    def add(self, **amounts: int) -> None:
        for name, amount in amounts.items():
            setattr(self, name, getattr(self, name) + amount)
        self._changed.set()

    def has_room(self) -> bool:
        working = self.posts - self.parked
        return working < self.limit and self.parked < MAX_PARKED and self.event_bytes < MAX_BYTES

    async def room_for_post(self) -> None:
        await self.until(self.has_room)

    async def room_for_photos(self) -> None:
        await self.until(lambda: self.photo_bytes < MAX_BYTES)

    async def until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    def start(self, work: Awaitable[Result], size: int = 0) -> asyncio.Future[Result]:
        """Run one post's work as a task. It counts against the load from this moment."""
        task = asyncio.ensure_future(work)
        self.add(posts=1, event_bytes=size)
        task.add_done_callback(lambda _: self.add(posts=-1, event_bytes=-size))
        return task

    async def in_order(
        self, events: Iterator[Input], work: Callable[[Input], Awaitable[Result]]
    ) -> AsyncGenerator[Result, None]:
        """Work on many events at once, and give their results in the events' order.

        `events` may block, as a pipe does: it is read on a thread.
        """
        started: asyncio.Queue[asyncio.Future[Result] | None] = asyncio.Queue(MAX_AHEAD)

        async def feed() -> None:
            try:
                async for event in from_thread(events):
                    await self.room_for_post()
                    await started.put(self.start(work(event), len(event.value)))
            finally:
                await started.put(None)

        feeder = asyncio.create_task(feed())
        try:
            while (task := await started.get()) is not None:
                yield await task
            await feeder
        finally:
            feeder.cancel()
            while not started.empty():
                if task := started.get_nowait():
                    task.cancel()
