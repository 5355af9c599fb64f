"""Gathers single calls into micro-batches, by size and by wait."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any

from cutline_streams import metrics


@dataclass
class Job:
    item: Any
    future: asyncio.Future[Any]
    since: float


class Batcher:
    def __init__(self, stage: str, wait: float, size: int = 1) -> None:
        self.size = size
        self._stage = stage
        self._wait = wait
        self._jobs: deque[Job] = deque()
        self._arrived = asyncio.Event()
        self._collecting = asyncio.Lock()

    def submit(self, item: object) -> asyncio.Future[Any]:
        """The item has its place in the queue by the time this returns."""
        future = asyncio.get_running_loop().create_future()
        self._jobs.append(Job(item, future, monotonic()))
        if len(self._jobs) in (1, self.size):
            self._arrived.set()
        return future

    async def serve(self, handle: Callable[[list[Job]], Awaitable[None]]) -> None:
        """Pass each batch to `handle`, which settles its jobs. Several may serve at once."""
        while True:
            jobs = await self._collect()
            for job in jobs:
                metrics.QUEUE.labels(self._stage).observe(monotonic() - job.since)
            metrics.BATCH.labels(self._stage).observe(len(jobs))
            try:
                with metrics.COMPUTE.labels(self._stage).time():
                    await handle(jobs)
            except Exception as error:  # Our own fault: the callers must not wait for ever.
                settle(jobs, [error] * len(jobs))

    async def _collect(self) -> list[Job]:
        async with self._collecting:
            while len(self._jobs) < self.size:
                left = self._jobs[0].since + self._wait - monotonic() if self._jobs else None
                if left is not None and left <= 0:
                    break
                self._arrived.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._arrived.wait(), left)
            return [self._jobs.popleft() for _ in range(min(self.size, len(self._jobs)))]


def settle(jobs: Sequence[Job], results: Sequence[Any]) -> None:
    """Give each caller its result, or raise it there if it is an exception."""
    for job, result in zip(jobs, results, strict=True):
        if job.future.done():
            continue
        if isinstance(result, Exception):
            job.future.set_exception(result)
        else:
            job.future.set_result(result)
