"""Exponential back-off, and waiting out a dependency's outage."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

import structlog

from cutline_models.errors import Unavailable
from cutline_streams import metrics

log = structlog.get_logger()

Result = TypeVar("Result")


def delays(longest: float = 10) -> Iterator[float]:
    """Doubling waits, with jitter so that posts that failed together do not return together."""
    delay = 0.25
    while True:
        yield delay * random.uniform(0.5, 1)
        delay = min(2 * delay, longest)


async def patiently(dependency: str, action: Callable[[], Awaitable[Result]]) -> Result:
    """Wait out a dependency's outage, however long. That pauses the work and blames no post."""
    waits = delays()
    while True:
        try:
            return await action()
        except Unavailable as error:
            log.error(
                "a dependency is failing, work is paused", dependency=dependency, why=str(error)
            )
        with metrics.WAITING.labels(dependency).track_inprogress():
            await asyncio.sleep(next(waits))
