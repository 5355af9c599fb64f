"""Looks up the photos that are spreading, beside the worker's verdicts and never in their way."""

import asyncio
import hashlib
import time

import structlog
from prometheus_client import Counter

from cutline_models.errors import BadInput, Unavailable
from cutline_models.memory import archive, lookups
from cutline_models.memory.archive import Entry
from cutline_models.memory.database import Database
from cutline_schemas.post import Image
from cutline_schemas.verdict import Photo, Verdict
from cutline_streams.backoff import delays
from cutline_streams.fetch.download import Busy
from cutline_streams.metrics import REGISTRY
from cutline_streams.pipeline.runner import Runner
from cutline_streams.sources.intake import writable
from cutline_streams.sources.names import has_login, is_web
from cutline_streams.sources.photos import Photos, see
from cutline_streams.sources.services import Service, services
from cutline_streams.sources.settings import LookupSettings
from cutline_streams.sources.stories import Item

log = structlog.get_logger()

MOST_WAITING = 10_000
TRIES = 3
REST = 60
"""Seconds for which a failing service is left alone, unless it asks for another time."""

LOOKUPS = Counter(
    "cutline_lookups", "Photos looked up at a service.", ["service", "outcome"], registry=REGISTRY
)


class Lookups:
    """Does nothing unless a service has a key and the memory may be written."""

    def __init__(self, runner: Runner, settings: LookupSettings) -> None:
        self._runner = runner
        self._settings = settings
        available = services(settings, runner.fetcher.web) if runner.memory.writable else []
        self._lines = [_Line(service) for service in available]

    def notice(self, verdict: Verdict, reports: bool) -> None:
        """Returns at once. Only a public post that reports something has its photos considered."""
        if not (self._lines and reports and verdict.post.public):
            return
        known = {use.image for use in verdict.earlier_uses}
        for index, photo in enumerate(verdict.post.images):
            may_be_sent = photo.url and is_web(photo.url) and not has_login(photo.url)
            if may_be_sent and (index in known or self._settings.lookup_authors == 1):
                for line in self._lines:
                    line.offer(photo)

    async def run(self) -> None:
        await asyncio.gather(*map(self._serve, self._lines))

    async def _serve(self, line: "_Line") -> None:
        name = line.service.name
        for each in ("found", "nothing", "failed", "over_budget"):
            LOOKUPS.labels(name, each)
        while True:
            photo, rest = await line.next(), 0.0
            try:
                outcome = await self._look_up(line.service, photo)
            except Exception as error:
                outcome = "failed"
                if isinstance(error, Unavailable):
                    rest = min(
                        (isinstance(error, Busy) and error.retry_after) or REST, lookups.HOUR
                    )
                is_ours = isinstance(error, BadInput | Unavailable)
                why = str(error) if is_ours else type(error).__name__
                log.warning("a look-up failed", service=name, why=why)
            if outcome:
                LOOKUPS.labels(name, outcome).inc()
            await asyncio.sleep(rest)

    async def _look_up(self, service: Service, photo: Photo) -> str | None:
        store, settings = writable(self._runner), self._settings
        known = await store.run(lookups.widely_shared, photo.sha256, settings.lookup_authors)
        if known is None:
            return None
        budget = settings.lookups_per_hour
        claim = await store.run(lookups.claim, known, service.name, time.time(), budget)
        if claim != "ask":
            return None if claim == "asked" else claim
        image = Image(url=photo.url)
        files = await self._runner.fetcher.fetch([image], None)
        if hashlib.sha256(files[0]).hexdigest() != photo.sha256:
            raise BadInput("image_unavailable", "the photo's address now gives another file")
        seen = await see(self._runner, files, (image,))
        items = await _with_retries(service, photo.url or "")
        await store.run(_keep, known, service.name, items, seen)
        return "found" if items else "nothing"


class _Line:
    """The photos that wait for one service, each once. A later share offers a dropped one again."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._waiting: dict[str, Photo] = {}
        self._has_any = asyncio.Event()

    def offer(self, photo: Photo) -> None:
        if len(self._waiting) < MOST_WAITING:
            self._waiting[photo.sha256] = photo
            self._has_any.set()

    async def next(self) -> Photo:
        while not self._waiting:
            self._has_any.clear()
            await self._has_any.wait()
        return self._waiting.pop(next(iter(self._waiting)))


async def _with_retries(service: Service, url: str) -> list[Item]:
    waits = delays()
    for _ in range(TRIES - 1):
        try:
            return await service.ask(url)
        except Unavailable as error:
            asked = error.retry_after if isinstance(error, Busy) else None
            if asked and asked > REST:
                raise
            await asyncio.sleep(asked or 4 * next(waits))
    return await service.ask(url)


def _keep(database: Database, photo: int, service: str, items: list[Item], seen: Photos) -> None:
    """The post's own address for the photo is not kept, since the entry outlasts the post."""
    (sha256,) = seen.hashes
    for item in items if lookups.mark_answered(database, photo, service) else ():
        name = f"{item.id}#{sha256[:12]}"
        entry = Entry(
            service,
            name,
            item.text,
            item.origin,
            item.seen_at,
            item.provenance,
            item.revision(None),
        )
        archive.put(database, entry, seen.hashes, seen.seen)
