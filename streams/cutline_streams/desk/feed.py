"""Keeps a board up to date with the topics. It joins no group and commits nothing."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, aclosing
from datetime import datetime
from itertools import islice
from typing import Self, TypeVar

from confluent_kafka import KafkaException, Message

from cutline_models.errors import BadInput, SetupError
from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Verdict
from cutline_streams.desk.cases import Position
from cutline_streams.desk.erasures import BATCH, Erasures
from cutline_streams.formats.inputs import Input, record_time_ms
from cutline_streams.formats.posts import PostFormat
from cutline_streams.kafka.client import existing_topics
from cutline_streams.kafka.reader import Offsets, TopicReader
from cutline_streams.kafka.settings import KafkaSettings, TopicSettings

Item = TypeVar("Item")


class Feed:
    """An async context manager. A failure of Kafka's is a `SetupError`, and may be tried again."""

    def __init__(
        self, settings: TopicSettings, erasures: Erasures, since: datetime | None = None
    ) -> None:
        self.board = erasures.board
        self.erasures = erasures
        self._settings = settings
        self._format = PostFormat(settings)
        self._alerts = _Topic(settings, settings.alerts_topic, since)
        self._retractions = _Topic(settings, settings.retractions_topic)
        self._reviews = _Topic(settings, settings.reviews_topic)
        self._topics = self._alerts, self._retractions, self._reviews

    async def __aenter__(self) -> Self:
        await self.find_partitions()
        if not self._alerts.partitions:
            raise SetupError(f"Kafka has no topic {self._alerts.name}")
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(topic.close() for topic in self._topics))

    async def find_partitions(self) -> None:
        existing = await asyncio.to_thread(existing_topics, self._settings)
        for topic in self._topics:
            topic.partitions = existing.get(topic.name, [])

    async def catch_up(self, most_checked: int | None = 1000) -> None:
        """Read all that the topics hold now, and check so many alerts for erasures."""
        await self._read_alerts()
        await self._read_retractions()
        await self.read_reviews()
        await self.erasures.catch_up(most_checked)
        self.board.settle()

    async def read_reviews(self) -> None:
        async with aclosing(self._reviews.news(_inputs)) as batches:
            async for batch in batches:
                for message, event in batch:
                    try:
                        review = await self._format.review(event)
                    except BadInput:
                        continue  # The worker makes a dead letter of it.
                    self.board.review(review, _time(message), _position(message))

    async def _read_retractions(self) -> None:
        async with aclosing(self._retractions.news(TopicReader.outcomes)) as batches:
            async for batch in batches:
                for message, event in batch:
                    if isinstance(event, Retraction):
                        self.erasures.retract(event, _time(message))

    async def _read_alerts(self) -> None:
        first = self._alerts.first
        async with aclosing(self._alerts.news(TopicReader.outcomes)) as batches:
            async for batch in batches:
                for message, event in batch:
                    if isinstance(event, Verdict) and event.verdict == "out_of_context":
                        self.erasures.add(event, _time(message), _position(message))
        if first and first != self._alerts.first:
            self.erasures.expire(self._alerts.first)


class _Topic:
    """One topic's reader, on a thread of its own, and how far it has read."""

    def __init__(self, settings: KafkaSettings, name: str, since: datetime | None = None) -> None:
        self.name = name
        self.partitions: list[int] = []
        self.first: Offsets = {}
        self._settings = settings
        self._since = since
        self._next: Offsets = {}
        self._reader: TopicReader | None = None
        self._open = ExitStack()
        self._thread = ThreadPoolExecutor(1, f"cutline-{name}")
        self._reading = asyncio.Lock()

    async def news(
        self, read: Callable[[TopicReader, Offsets, Offsets], Iterator[Item]]
    ) -> AsyncGenerator[list[Item], None]:
        """What `read` makes of the records that have come since the last call, in batches."""
        if not self.partitions:
            return
        async with self._reading:
            reader, start, end = await self._call(self._range)
            items = read(reader, start, end)
            while start != end and (batch := await self._call(lambda: list(islice(items, BATCH)))):
                yield batch
            self._next = end

    async def close(self) -> None:
        await self._call(self._open.close)
        self._thread.shutdown()

    def _range(self) -> tuple[TopicReader, Offsets, Offsets]:
        reader = self._reader or self._open.enter_context(TopicReader(self._settings, self.name))
        self._reader = reader
        reader.partitions = self.partitions
        self.first, end = reader.bounds()
        if self._since and not self._next:
            self._next = reader.at(self._since, end)
        # A position past the end means that the topic was deleted and made again.
        start = {
            p: self._next[p] if first <= self._next.get(p, -1) <= end[p] else first
            for p, first in self.first.items()
        }
        return reader, start, end

    async def _call(self, work: Callable[[], Item]) -> Item:
        try:
            return await asyncio.wrap_future(self._thread.submit(work))
        except KafkaException as error:
            why = error.args[0].str()
            raise SetupError(f"Topic {self.name} could not be read: {why}") from None


def _inputs(reader: TopicReader, start: Offsets, end: Offsets) -> Iterator[tuple[Message, Input]]:
    return ((message, reader.input(message)) for message in reader.read(start, end))


def _time(message: Message) -> float:
    return record_time_ms(message.timestamp()[1]) / 1000


def _position(message: Message) -> Position:
    return message.partition() or 0, message.offset() or 0
