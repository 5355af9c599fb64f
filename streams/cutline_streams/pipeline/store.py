"""A memory's database, as the event loop uses it: in micro-batches, and through its outages."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar

from cutline_models.errors import BadInput, SetupError, Unavailable
from cutline_models.memory.database import Database
from cutline_models.memory.opening import admit
from cutline_streams import metrics
from cutline_streams.backoff import patiently
from cutline_streams.pipeline.pool import settle

Result = TypeVar("Result")

GATHER = 0.002
"""Seconds for the posts of one micro-batch to arrive, so that they share a transaction."""
MOST_JOBS = 128


@dataclass
class _Job:
    work: Callable[[Database], Any]
    at: float | None
    future: asyncio.Future[Any]


class Store:
    def __init__(self, database: Database) -> None:
        self.read_only = database.read_only
        self._database = database
        self._thread = ThreadPoolExecutor(1, "cutline-memory")
        self._jobs: asyncio.Queue[_Job] = asyncio.Queue()
        self._runner: asyncio.Task[None] | None = None

    async def open(self, backbone: str | None, *, patient: bool = False) -> bool:
        """False if there is no memory in that place, and none may be made."""
        opening = partial(self._transact, [lambda database: admit(database, backbone)])
        try:
            (exists,) = await (patiently("memory", opening) if patient else opening())
        except Unavailable as error:
            raise SetupError(f"The photo memory does not answer: {error}") from None
        self._runner = asyncio.create_task(self._run())
        return bool(exists)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._runner:
            self._runner.cancel()
        await asyncio.wrap_future(self._thread.submit(self._database.close))
        self._thread.shutdown()

    def run(
        self, work: Callable[..., Result], *values: object, at: float | None = None
    ) -> asyncio.Future[Result]:
        """Queue `work(database, *values)`. The result comes once it is committed.

        A batch in which every job has a time `at` runs in the order of those times.
        """
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._jobs.put_nowait(_Job(lambda database: work(database, *values), at, future))
        return future

    async def _run(self) -> None:
        while True:
            jobs = [await self._jobs.get()]
            await asyncio.sleep(GATHER)
            jobs += [self._jobs.get_nowait() for _ in range(min(self._jobs.qsize(), MOST_JOBS))]
            if all(job.at is not None for job in jobs):
                jobs.sort(key=lambda job: job.at or 0)
            metrics.BATCH.labels("recall").observe(len(jobs))
            try:
                results = await patiently("memory", partial(self._transact, [j.work for j in jobs]))
            except Exception as error:  # Our own fault: the callers must not wait for ever.
                results = [error] * len(jobs)
            settle([job.future for job in jobs], results)

    async def _transact(self, works: list[Callable[[Database], Any]]) -> list[Any]:
        def attempt(work: Callable[[Database], Any]) -> Any:
            try:
                return work(self._database)
            except BadInput as error:
                return error

        def transact() -> list[Any]:
            with metrics.COMPUTE.labels("recall").time(), self._database.transaction():
                return [attempt(work) for work in works]

        return await asyncio.wrap_future(self._thread.submit(transact))
