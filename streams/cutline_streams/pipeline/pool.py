"""A pool of child processes that runs one stage in micro-batches, and survives their failures."""

import asyncio
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any, Generic, TypeVar

import structlog

from cutline_models.errors import BadInput, SetupError
from cutline_streams import metrics
from cutline_streams.backoff import delays
from cutline_streams.pipeline.child import Child, Factory, StageFailure

log = structlog.get_logger()

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class _Job:
    item: Any
    future: asyncio.Future[Any]
    since: float


class Pool(Generic[Item, Result]):
    """Callers await single items. They reach the child processes in batches, by size and wait."""

    def __init__(
        self,
        name: str,
        factory: Factory,
        probe: Callable[[], Item],
        wait: float,
        timeout: float,
        environment: Mapping[str, str],
    ) -> None:
        """`probe` makes a harmless item: a stage that fails on it is itself at fault."""
        self.batch_size = 1
        self.name = name
        self.down = 0
        self._factory = factory
        self._probe = probe
        self._wait = wait
        self._timeout = timeout
        self._environment = environment
        self._jobs: deque[_Job] = deque()
        self._arrived = asyncio.Event()
        self._collecting = asyncio.Lock()
        self._working: dict[Child, float] = {}
        self._children: list[Child] = []
        self._runners: list[asyncio.Task[None]] = []

    @property
    def info(self) -> Any:
        return self._children[0].info

    @property
    def stalled_for(self) -> float:
        """Seconds for which a batch has been in hand without any post of it coming out."""
        return monotonic() - min(self._working.values(), default=monotonic())

    async def add_process(self) -> None:
        child = Child(self._factory, self._environment)
        self._children.append(child)
        try:
            await child.start()
            await child.call([self._probe()], None)
        except StageFailure as failure:
            raise SetupError(f"The {self.name} stage {failure} as it started") from None
        self._runners.append(asyncio.create_task(self._run(child)))

    def close(self) -> None:
        for runner in self._runners:
            runner.cancel()
        for child in self._children:
            child.kill()

    async def __call__(self, item: Item) -> Result:
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._jobs.append(_Job(item, future, monotonic()))
        if len(self._jobs) in (1, self.batch_size):
            self._arrived.set()
        return await future

    async def _run(self, child: Child) -> None:
        while True:
            jobs = await self._collect()
            started = self._working[child] = monotonic()
            for job in jobs:
                metrics.QUEUE.labels(self.name).observe(started - job.since)
            metrics.BATCH.labels(self.name).observe(len(jobs))
            try:
                with metrics.COMPUTE.labels(self.name).time():
                    await self._handle(child, jobs)
            except Exception as error:  # Our own fault: the callers must not wait for ever.
                _settle(jobs, [error] * len(jobs))
            del self._working[child]

    async def _collect(self) -> list[_Job]:
        async with self._collecting:
            while len(self._jobs) < self.batch_size:
                left = self._jobs[0].since + self._wait - monotonic() if self._jobs else None
                if left is not None and left <= 0:
                    break
                self._arrived.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._arrived.wait(), left)
            return [self._jobs.popleft() for _ in range(min(self.batch_size, len(self._jobs)))]

    async def _handle(self, child: Child, jobs: list[_Job]) -> None:
        """A post is blamed only when it fails twice alone, in a stage that otherwise works."""
        if await self._try(child, jobs) is None:
            return
        for job in jobs:
            failure = await self._try(child, [job])
            if failure and len(jobs) > 1:
                failure = await self._try(child, [job])
            if failure:
                _settle([job], [BadInput("model_failed", f"the {self.name} stage {failure}")])
            self._working[child] = monotonic()

    async def _try(self, child: Child, jobs: list[_Job]) -> StageFailure | None:
        jobs = [job for job in jobs if not job.future.done()]
        while jobs:
            try:
                _settle(jobs, await child.call([job.item for job in jobs], self._timeout))
                break
            except StageFailure as failure:
                log.warning("batch failed", stage=self.name, posts=len(jobs), why=str(failure))
                if await self._recover(child):
                    return failure
        return None

    async def _recover(self, child: Child) -> bool:
        """Wait until the stage works. False if it was broken for every post meanwhile."""
        self.down += 1
        for attempt, delay in enumerate(delays(30)):
            try:
                if attempt or not child.alive:
                    await child.start()
                await child.call([self._probe()], self._timeout)
                break
            except (StageFailure, SetupError) as failure:
                log.error("stage is down, work is paused", stage=self.name, why=str(failure))
                with metrics.WAITING.labels("models").track_inprogress():
                    await asyncio.sleep(delay)
        self.down -= 1
        # One restart that mends it may be the post's doing, as with a sticky CUDA error.
        return attempt <= 1


def _settle(jobs: list[_Job], results: list[Any]) -> None:
    settle([job.future for job in jobs], results)


def settle(futures: list[asyncio.Future[Any]], results: list[Any]) -> None:
    for future, result in zip(futures, results, strict=True):
        if future.done():
            continue
        if isinstance(result, Exception):
            future.set_exception(result)
        else:
            future.set_result(result)
