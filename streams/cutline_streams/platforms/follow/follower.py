"""Copies a stream to the posts topic. The cursor never passes an event that the broker lacks."""

import asyncio
import base64
import hashlib
import time
from contextlib import aclosing, suppress
from datetime import datetime

import structlog
from prometheus_client import Counter, Gauge

from cutline_models.errors import BadInput, SetupError, Unavailable
from cutline_streams import metrics
from cutline_streams.backoff import delays
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.platforms import own_event, record_key
from cutline_streams.kafka.publisher import Publisher, TooLarge
from cutline_streams.kafka.settings import TopicSettings
from cutline_streams.platforms.follow.stream import Batch, Event, Stream
from cutline_streams.platforms.progress import Progress
from cutline_streams.platforms.service import Refused
from cutline_streams.worker.delivery import Delivery

log = structlog.get_logger()

SAVE_SECONDS = 2
_REMEMBERED = 50_000
_STEADY_SECONDS = 30

EVENTS = Counter(
    "cutline_follow_events", "Events of the stream.", ["outcome"], registry=metrics.REGISTRY
)
CURSOR = Gauge(
    "cutline_follow_cursor_timestamp_seconds",
    "The time of the newest event that is on the topic.",
    ["stream"],
    registry=metrics.REGISTRY,
)
CONNECTED = Gauge(
    "cutline_follow_connected", "1 while the stream is open.", ["stream"], registry=metrics.REGISTRY
)


class Follower:
    def __init__(
        self, stream: Stream, publisher: Publisher, settings: TopicSettings, since: datetime | None
    ) -> None:
        """`since` is where to start if no cursor is saved. None is now."""
        self._stream = stream
        self._publisher = publisher
        self._settings = settings
        self._delivery = Delivery(publisher, settings)
        self._progress = Progress(settings, publisher, f"follow/{settings.posts_topic}/")
        saved = self._progress.entries.get(stream.name, {})
        start = None if since is None else int(since.timestamp() * stream.ticks) + stream.overlap
        self._cursor: int | None = saved.get("cursor", start)
        # The newest events on the topic, with their positions. A reconnection brings them again.
        self._seen: dict[str, int] = dict.fromkeys(saved.get("seen", []), self._cursor or 0)
        self._saved_at = 0.0

    async def run(self, stop: asyncio.Event) -> None:
        following = asyncio.create_task(self._reconnect())
        following.add_done_callback(lambda _: stop.set())
        await stop.wait()
        following.cancel()
        with suppress(asyncio.CancelledError):
            await following
        with suppress(TimeoutError):
            await asyncio.wait_for(self._save(), self._settings.connect_timeout)

    async def _reconnect(self) -> None:
        name, waits, has_worked = self._stream.name, delays(60), False
        connected = CONNECTED.labels(name)
        while True:
            began = time.monotonic()
            log.info("connecting", stream=name, cursor=self._cursor)
            try:
                async with aclosing(self._stream.read(self._cursor)) as batches:
                    async for batch in batches:
                        connected.set(1)
                        await self._copy(batch)
                        has_worked = has_worked or time.monotonic() - began > _STEADY_SECONDS
            except Unavailable as error:
                if isinstance(error, Refused) and not has_worked:
                    raise SetupError(f"The stream {name} was refused: {error}") from None
                log.warning("the stream is interrupted", stream=name, why=str(error))
            connected.set(0)
            if time.monotonic() - began > _STEADY_SECONDS:
                waits = delays(60)
            await self._save()
            await asyncio.sleep(next(waits))

    async def _copy(self, batch: Batch) -> None:
        fresh, seen = [], {}
        for event in batch.events:
            mark = event.identity and _short(event.identity)
            if mark in self._seen or mark in seen:
                EVENTS.labels("repeated").inc()
                continue
            fresh.append(event)
            if mark:
                seen[mark] = event.position
        # The tasks start in order, and the producer keeps that order on each partition.
        for outcome in await asyncio.gather(*map(self._publish, fresh)):
            EVENTS.labels(outcome).inc()
        self._seen |= seen
        if len(self._seen) > 2 * _REMEMBERED:
            self._seen = dict(list(self._seen.items())[-_REMEMBERED:])
        went_back = batch.cursor < (self._cursor or 0)
        self._cursor = batch.cursor
        CURSOR.labels(self._stream.name).set(batch.cursor / self._stream.ticks)
        if went_back or time.monotonic() - self._saved_at > SAVE_SECONDS:
            await self._save()

    async def _publish(self, event: Event) -> str:
        source = Input(event.frame)
        try:
            read = self._stream.convert(source.fields(self._settings.max_post_bytes))
            if isinstance(read, str):
                return read
            topic = self._settings.posts_topic
            await self._publisher.publish(topic, record_key(read), own_event(read))
            return "published"
        except BadInput as error:
            problem = error
        except TooLarge as error:
            problem = BadInput("post_too_large", str(error))
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
            problem = BadInput("invalid_post", f"not an event of the stream {self._stream.name}")
        await self._delivery.deliver(source, source.dead_letter(problem))
        return "dead_letter"

    async def _save(self) -> None:
        if self._cursor is None:
            return
        oldest = self._cursor - self._stream.overlap
        seen = [mark for mark, position in self._seen.items() if position >= oldest]
        entry = {"cursor": self._cursor, "seen": seen[-5000:]}
        if entry != self._progress.entries.get(self._stream.name):
            await self._progress.write({self._stream.name: entry})
        self._saved_at = time.monotonic()


def _short(identity: str) -> str:
    digest = hashlib.blake2b(identity.encode(), digest_size=9).digest()
    return base64.b64encode(digest).decode()
