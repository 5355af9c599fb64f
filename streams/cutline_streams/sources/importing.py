"""One pass over one source: download it if it has changed, read it, and take in its stories."""

import asyncio
import tempfile
import time
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import structlog

from cutline_models.errors import BadInput, SetupError, Unavailable
from cutline_models.memory import feeds
from cutline_models.memory.feeds import Progress
from cutline_schemas.dead_letter import DeadLetter
from cutline_streams.pipeline.load import Load
from cutline_streams.pipeline.runner import Runner
from cutline_streams.pipeline.turns import Turn, Turns
from cutline_streams.sources.crawler import Crawler
from cutline_streams.sources.documents import read_document, read_local
from cutline_streams.sources.intake import Intake, writable
from cutline_streams.sources.records import Found
from cutline_streams.sources.source import Source
from cutline_streams.sources.spool import Spool
from cutline_streams.sources.stories import MALFORMED, Base, NextPage, Story, Unreadable
from cutline_streams.threads import from_thread

log = structlog.get_logger()

Report = Callable[[str, DeadLetter | None], None]
"""Hears each item's outcome. A post that cannot be read comes with its dead letter."""

AT_ONCE = 32
DOWNLOAD_SECONDS = 3600
MOST_WARNINGS = 20
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_ACCEPT = "application/rss+xml, application/atom+xml, application/json, */*;q=0.8"


class Pass:
    """A pass that is cut short loses nothing: the next one skips what this one finished.

    While `following`, failed stories wait until they are due, and paging ends at a known page.
    """

    def __init__(
        self, runner: Runner, crawler: Crawler, source: Source, report: Report, following: bool
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._runner = runner
        self._store = writable(runner)
        self._crawler = crawler
        self._source = source
        self._report = report
        self._following = following
        self._intake = Intake(runner, crawler, source, following)
        self._progress = Progress(source.reading)

    async def run(self) -> Progress:
        """Raises `Unavailable`, `BadInput` or `SetupError` if the source itself cannot be read."""
        source, turns = self._source, Turns()
        before = await self._store.run(feeds.progress, source.name)
        self._progress = replace(self._progress, newest=before.newest)
        load = Load(AT_ONCE) if source.is_remote else self._runner.load
        try:
            async with asyncio.TaskGroup() as tasks, aclosing(self._stories(before)) as stories:
                async for story in stories:
                    await load.room_for_post()
                    task = tasks.create_task(self._take(story, turns.take(story.key)))
                    load.start(task, len(story.post.value) if story.post else 0)
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            self._intake.photos.close()
        self._progress = replace(self._progress, read_at=time.time())
        await self._store.run(feeds.save_progress, source.name, self._progress)
        return self._progress

    async def _stories(self, before: Progress) -> AsyncGenerator[Story, None]:
        """A pipe may never end, and inline photos are large, so those do not wait in the spool."""
        is_pipe = not self._source.is_remote and not _is_on_disk(self._source.address)
        spool = Spool()
        local = from_thread(read_local(self._source))
        async for found in self._pages(before) if self._source.is_remote else local:
            if isinstance(found, DeadLetter | Unreadable):
                self._unreadable(found)
            elif isinstance(found, Story):
                if is_pipe or any(each.data for item in found.items for each in item.images):
                    yield found
                else:
                    spool.add(found)
        async for story in from_thread(spool.latest()):
            yield story

    async def _take(self, story: Story, turn: Turn) -> None:
        with turn:
            await turn.wait()
            try:
                result = await self._intake.take(story)
            except MALFORMED as fault:
                self._unreadable(Unreadable(story.key, f"it is malformed: {type(fault).__name__}"))
                return
        times = [item.seen_at for item in story.items] + [self._progress.newest]
        retry_at = min(filter(None, [result.retry_at, self._progress.retry_at]), default=None)
        newest = max(filter(None, times), default=None)
        self._progress = replace(self._progress, newest=newest, retry_at=retry_at)
        outcomes = list(result.outcomes)
        if error := result.failure:
            outcomes.remove("unreadable")
            if story.post:
                cause = error.cause if isinstance(error, BadInput) else "image_unavailable"
                self._unreadable(story.post.dead_letter(BadInput(cause, str(error)), story.key))
            else:
                self._unreadable(Unreadable(story.key, str(error)))
        for outcome in outcomes:
            self._count(outcome)

    async def _pages(self, before: Progress) -> AsyncIterator[Found]:
        """The first page decides whether anything has changed, unless the newest come last."""
        retry_at = before.retry_at
        is_due = retry_at and (not self._following or retry_at <= time.time())
        is_caught_up = before.reading == self._source.reading and not is_due
        may_stop = self._following and is_caught_up
        visited: list[str] = []
        url: str | None = self._source.address
        while url and url not in visited and len(visited) < self._source.max_source_pages:
            visited.append(url)
            url = None
            keys: list[str] = []
            times: list[float] = []
            conditions = before.validators if is_caught_up and len(visited) == 1 else {}
            try:
                async for found in self._page(visited[-1], conditions, len(visited) == 1):
                    if found is None:
                        self._progress = before
                        self._count("not_modified")
                    elif isinstance(found, NextPage):
                        url = found.url
                    else:
                        if isinstance(found, Story) and len(keys) < 1000:
                            keys.append(self._intake.key(found.key))
                            times += filter(None, [item.seen_at for item in found.items[:1]])
                        yield found
            except (BadInput, Unavailable, SetupError) as error:
                if len(visited) == 1:
                    raise
                self._progress = replace(self._progress, reading="")
                yield Unreadable(f"page {len(visited)}", str(error))
            if url and times and times[0] < times[-1]:
                self._progress = replace(self._progress, validators={})
            elif url and may_stop and await self._store.run(feeds.has_all, keys):
                self._progress, url = replace(self._progress, retry_at=retry_at), None

    async def _page(
        self, url: str, conditions: dict[str, str], is_first: bool
    ) -> AsyncIterator[Found | None]:
        """Gives a single None if the page has not changed."""
        source = self._source
        headers = {"Accept": _ACCEPT, **conditions, **source.headers_for(url)}
        request = self._crawler.request(
            url, source.max_source_bytes, headers, DOWNLOAD_SECONDS, trusted=is_first
        )
        with tempfile.NamedTemporaryFile(prefix="cutline-", suffix=_suffix(url)) as file:
            async with request as response:
                async for chunk in response.chunks():
                    file.write(chunk)
            file.flush()
            if response.status == 304:
                yield None
                return
            if is_first:
                given = {ask: response.headers.get(name) for name, ask in _VALIDATORS.items()}
                validators = {name: value for name, value in given.items() if value}
                self._progress = replace(self._progress, validators=validators)
            base, kind = Base(str(response.url)), response.headers.get("Content-Type")
            async for found in from_thread(read_document(Path(file.name), source, base, kind)):
                yield found

    def _unreadable(self, what: DeadLetter | Unreadable) -> None:
        if isinstance(what, Unreadable) and self.counts["unreadable"] < MOST_WARNINGS:
            log.warning("left out", source=self._source.name, item=what.where[:200], why=what.why)
        self._count("unreadable", what if isinstance(what, DeadLetter) else None)

    def _count(self, outcome: str, dead_letter: DeadLetter | None = None) -> None:
        self.counts[outcome] += 1
        self._report(outcome, dead_letter)


def _is_on_disk(address: str) -> bool:
    return address != "-" and (Path(address).is_file() or Path(address).is_dir())


def _suffix(url: str) -> str:
    suffix = Path(urlsplit(url).path).suffix
    return suffix if suffix[1:].isalnum() and len(suffix) < 8 else ""
