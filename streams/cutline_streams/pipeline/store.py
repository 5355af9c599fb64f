"""A memory's database, as the event loop uses it: in micro-batches, and through its outages."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Self, TypeVar

import structlog

from cutline_models.errors import SetupError, Unavailable
from cutline_models.memory.opening import (
    Outdated,
    admit,
    connect,
    migrate_unless_in_use,
    require_format,
)
from cutline_models.runtime.hardware import thread_limits
from cutline_streams.backoff import delays, patiently
from cutline_streams.pipeline.batching import Batcher, Job, settle
from cutline_streams.pipeline.child import Child, StageFailure
from cutline_streams.pipeline.transactions import Call, Transactor, transact

log = structlog.get_logger()

Result = TypeVar("Result")

GATHER = 0.002
"""Seconds for the posts of one micro-batch to arrive, so that they share a transaction."""
MOST_JOBS = 128


class Store:
    """An async context manager."""

    def __init__(self, location: str | None, *, read_only: bool = False) -> None:
        """With no location, a memory that ends with the process."""
        self.read_only = read_only
        self.location = location
        self._database = connect(location, read_only=read_only)
        self._thread = ThreadPoolExecutor(1, "cutline-memory")
        self._batches = Batcher("recall", GATHER, MOST_JOBS)
        self._runner: asyncio.Task[None] | None = None
        self._child: Child | None = None

    async def open(self, *, create: bool = False, patient: bool = False) -> bool:
        """False if there is no memory in that place. One of an earlier format is migrated."""
        opening = partial(self._on_thread, partial(self._admit, create))
        try:
            exists = await (patiently("memory", opening) if patient else opening())
        except Unavailable as error:
            raise SetupError(f"The photo memory does not answer: {error}") from None
        self._runner = asyncio.create_task(self._batches.serve(self._handle))
        return exists

    async def move_to_child(self) -> None:
        """Leave this process's GIL to the posts. From now on, each job has to be picklable."""
        assert self.location
        factory = partial(Transactor, self.location, self.read_only)
        self._child = Child("memory", factory, thread_limits(1))
        await self._on_thread(self._database.close)
        await self.run(require_format)

    async def until_scrubbed(self) -> None:
        """Wait until no erased row is left in the store's log."""
        waits = delays(1)
        if not self._database.is_scrubbed:
            log.warning("waiting for a reader of the memory to finish, to overwrite what is erased")
        while not self._database.is_scrubbed:
            await asyncio.sleep(next(waits))
            await self.run(require_format)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._runner:
            self._runner.cancel()
        if self._child:
            self._child.kill()
        await asyncio.wrap_future(self._thread.submit(self._database.close))
        self._thread.shutdown()

    def run(
        self, work: Callable[..., Result], *values: object, at: float | None = None
    ) -> asyncio.Future[Result]:
        """Queue `work(database, *values)`. The result comes once it is committed.

        Within a batch, jobs run in the order of their times `at`, and those with none first.
        """
        return self._batches.submit(((work, values), at or 0))

    async def _handle(self, jobs: list[Job]) -> None:
        jobs.sort(key=lambda job: job.item[1])
        calls = [job.item[0] for job in jobs]
        settle(jobs, await patiently("memory", partial(self._transact, calls)))

    async def _transact(self, calls: list[Call]) -> list[Any]:
        """A child that dies is an outage like a lost connection, so its batch is done again."""
        if not self._child:
            return await self._on_thread(partial(transact, self._database, calls))
        try:
            if not self._child.alive:
                await self._child.start()
            results: list[Any] | Exception = await self._child.call(calls, None)
        except StageFailure as failure:
            raise Unavailable(f"its process {failure}") from None
        if isinstance(results, Exception):
            raise results
        return results

    async def _on_thread(self, work: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._thread.submit(work))

    def _admit(self, create: bool) -> bool:
        try:
            with self._database.transaction():
                return admit(self._database, create)
        except Outdated:
            self._database.close()
        migrate_unless_in_use(self.location)
        self._database = connect(self.location, read_only=True)
        return True
