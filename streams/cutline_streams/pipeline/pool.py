"""A pool of child processes that runs one stage in micro-batches, and survives their failures."""

import asyncio
from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any, Generic, TypeVar

import structlog

from cutline_models.errors import BadInput, SetupError
from cutline_streams import metrics
from cutline_streams.backoff import delays
from cutline_streams.pipeline.batching import Batcher, Job, settle
from cutline_streams.pipeline.child import Child, Factory, StageFailure

log = structlog.get_logger()

Item = TypeVar("Item")
Result = TypeVar("Result")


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
        self.batches = Batcher(name, wait)
        self.name = name
        self.down = 0
        self._factory = factory
        self._probe = probe
        self._timeout = timeout
        self._environment = environment
        self._working: dict[Child, float] = {}
        self._children: list[Child] = []
        self._runners: list[asyncio.Task[None]] = []

    @property
    def is_started(self) -> bool:
        return bool(self._children)

    @property
    def info(self) -> Any:
        return self._children[0].info

    @property
    def stalled_for(self) -> float:
        """Seconds for which a batch has been in hand without any post of it coming out."""
        return monotonic() - min(self._working.values(), default=monotonic())

    async def add_process(self) -> None:
        child = Child(self.name, self._factory, self._environment)
        self._children.append(child)
        try:
            await child.start()
            await child.call([self._probe()], None)
        except StageFailure as failure:
            raise SetupError(f"The {self.name} stage {failure} as it started") from None
        self._runners.append(asyncio.create_task(self._serve(child)))

    def close(self) -> None:
        for runner in self._runners:
            runner.cancel()
        for child in self._children:
            child.kill()

    def add_process_patiently(self) -> None:
        """In the background. While its model cannot load, the items wait and none is blamed."""

        async def start() -> None:
            await self._recover(child)
            await self._serve(child)

        child = Child(self.name, self._factory, self._environment)
        self._children.append(child)
        self._runners.append(asyncio.create_task(start()))

    async def __call__(self, item: Item) -> Result:
        result: Result = await self.batches.submit(item)
        return result

    async def _serve(self, child: Child) -> None:
        async def handle(jobs: list[Job]) -> None:
            self._working[child] = monotonic()
            try:
                await self._handle(child, jobs)
            finally:
                del self._working[child]

        await self.batches.serve(handle)

    async def _handle(self, child: Child, jobs: list[Job]) -> None:
        """A post is blamed only when it fails twice alone, in a stage that otherwise works."""
        if await self._try(child, jobs) is None:
            return
        for job in jobs:
            failure = await self._try(child, [job])
            if failure and len(jobs) > 1:
                failure = await self._try(child, [job])
            if failure:
                settle([job], [BadInput("model_failed", f"the {self.name} stage {failure}")])
            self._working[child] = monotonic()

    async def _try(self, child: Child, jobs: list[Job]) -> StageFailure | None:
        jobs = [job for job in jobs if not job.future.done()]
        while jobs:
            try:
                settle(jobs, await child.call([job.item for job in jobs], self._timeout))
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
