"""Keeps the memory current with a list of sources. Each runs by itself, so none stops another."""

import asyncio
import random
import time
from collections.abc import Sequence

import structlog
from prometheus_client import Counter, Gauge

from cutline_models.errors import BadInput, SetupError, Unavailable
from cutline_models.memory import feeds
from cutline_models.memory.feeds import Progress
from cutline_schemas.dead_letter import DeadLetter
from cutline_streams.fetch.download import Busy
from cutline_streams.metrics import REGISTRY
from cutline_streams.pipeline.runner import Runner
from cutline_streams.sources.crawler import Crawler
from cutline_streams.sources.importing import MOST_WARNINGS, Pass
from cutline_streams.sources.intake import writable
from cutline_streams.sources.source import Source
from cutline_streams.sources.values import DAY

log = structlog.get_logger()

LONGEST_BACK_OFF = 6 * 3600


def _gauge(name: str, text: str) -> Gauge:
    return Gauge(f"cutline_source_{name}_seconds", text, ["source"], registry=REGISTRY)


AGE = _gauge("age", "Since the source was last read to its end, or found unchanged.")
NEWEST = _gauge("newest_item_age", "Since the source's newest item was published.")
INTERVAL = _gauge("interval", "How often the source is asked.")
FAILURES = Counter(
    "cutline_source_failures",
    "Passes that could not read the source.",
    ["source"],
    registry=REGISTRY,
)
ITEMS = Counter(
    "cutline_source_items", "What became of each item.", ["source", "outcome"], registry=REGISTRY
)


class Follower:
    """Of one source."""

    def __init__(self, runner: Runner, crawler: Crawler, source: Source) -> None:
        self._runner = runner
        self._crawler = crawler
        self._source = source
        self._interval = 60 * source.poll_minutes
        self._progress = Progress()
        self._log = log.bind(source=source.name)
        self._warnings = 0
        self._asked_to_wait = 0.0

    async def keep_up(self) -> None:
        """After a restart, a source that was read a moment ago waits for its turn."""
        name, started = self._source.name, time.time()
        self._progress = await writable(self._runner).run(feeds.progress, name)
        AGE.labels(name).set_function(lambda: time.time() - (self._progress.read_at or started))
        NEWEST.labels(name).set_function(lambda: time.time() - (self._progress.newest or started))
        INTERVAL.labels(name).set(self._interval)
        FAILURES.labels(name)
        if self._progress.read_at and self._progress.reading == self._source.reading:
            await asyncio.sleep(min(self._progress.read_at - started, 0) + self._interval)
        back_off = 0.0
        while True:
            if await self.poll():
                back_off = 0
            else:
                back_off = min(2 * back_off or min(self._interval, 900), LONGEST_BACK_OFF)
            wait = max(back_off or self._interval, self._asked_to_wait)
            await asyncio.sleep(wait * random.uniform(1, 1.1))

    async def poll(self) -> bool:
        """One pass. False if the source could not be read."""
        self._warnings, self._asked_to_wait = 0, 0
        one = Pass(self._runner, self._crawler, self._source, self._count, following=True)
        try:
            self._progress = await one.run()
        except (Unavailable, BadInput, SetupError, OSError) as error:
            if isinstance(error, Busy):
                self._asked_to_wait = min(error.retry_after or 0, DAY)
            self._log.error("a source could not be read", why=str(error))
        except Exception:
            self._log.exception("a source could not be read")
        else:
            is_news = one.counts.keys() - {"known", "not_modified"}
            (self._log.info if is_news else self._log.debug)("source read", **one.counts)
            return True
        FAILURES.labels(self._source.name).inc()
        return False

    def _count(self, outcome: str, dead_letter: DeadLetter | None) -> None:
        ITEMS.labels(self._source.name, outcome).inc()
        if dead_letter and self._warnings < MOST_WARNINGS:
            self._warnings += 1
            self._log.warning("left out", item=dead_letter.post_id, why=dead_letter.message)


async def follow(runner: Runner, sources: Sequence[Source], once: bool) -> bool:
    """Runs until it is cancelled. With `once`, it says whether every source could be read."""
    crawler = Crawler(runner.fetcher.web, runner.settings, sources[0].requests_per_second)
    followers = [Follower(runner, crawler, source) for source in sources]
    log.info("following", sources=len(sources))
    return all(
        await asyncio.gather(*(each.poll() if once else each.keep_up() for each in followers))
    )
