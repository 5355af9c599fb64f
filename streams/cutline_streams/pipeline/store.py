"""A memory's database, as the event loop uses it: in micro-batches, and through its outages."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Self, TypeVar

from cutline_models.errors import BadInput, SetupError, Unavailable
from cutline_models.memory.database import Database
from cutline_models.memory.opening import admit
from cutline_streams.backoff import patiently
from cutline_streams.pipeline.batching import Batcher, Job, settle

Result = TypeVar("Result")

GATHER = 0.002
"""Seconds for the posts of one micro-batch to arrive, so that they share a transaction."""
MOST_JOBS = 128


class Store:
    def __init__(self, database: Database) -> None:
        self.read_only = database.read_only
        self._database = database
        self._thread = ThreadPoolExecutor(1, "cutline-memory")
        self._batches = Batcher("recall", GATHER, MOST_JOBS)
        self._runner: asyncio.Task[None] | None = None

    async def open(self, backbone: str | None, *, patient: bool = False) -> bool:
        """False if there is no memory in that place, and none may be made."""
        opening = partial(self._transact, [lambda database: admit(database, backbone)])
        try:
            (exists,) = await (patiently("memory", opening) if patient else opening())
        except Unavailable as error:
            raise SetupError(f"The photo memory does not answer: {error}") from None
        self._runner = asyncio.create_task(self._batches.serve(self._handle))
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
        return self._batches.submit((lambda database: work(database, *values), at))

    async def _handle(self, jobs: list[Job]) -> None:
        if all(job.item[1] is not None for job in jobs):
            jobs.sort(key=lambda job: job.item[1])
        works = [job.item[0] for job in jobs]
        settle(jobs, await patiently("memory", partial(self._transact, works)))

    async def _transact(self, works: list[Callable[[Database], Any]]) -> list[Any]:
        def attempt(work: Callable[[Database], Any]) -> Any:
            try:
                return work(self._database)
            except BadInput as error:
                return error

        def transact() -> list[Any]:
            with self._database.transaction():
                return [attempt(work) for work in works]

        return await asyncio.wrap_future(self._thread.submit(transact))
