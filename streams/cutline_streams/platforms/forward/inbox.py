"""Reads the alerts or the retractions for one destination, and commits what is done with."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Generic, TypeVar

import structlog
from confluent_kafka import Message
from pydantic import ValidationError

from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Verdict
from cutline_streams.kafka.client import TopicIds
from cutline_streams.kafka.group import commit, committed
from cutline_streams.kafka.reader import Offsets, TopicReader, source_of
from cutline_streams.kafka.settings import KafkaSettings

log = structlog.get_logger()

Event = TypeVar("Event", Verdict, Retraction)
Position = tuple[int, int]
"""A partition and an offset."""

_REOPEN_SECONDS = 600


@dataclass(frozen=True)
class Record(Generic[Event]):
    event: Event
    position: Position


class Inbox(Generic[Event]):
    """Every method blocks, and raises `SetupError` or `Unavailable` while Kafka is out of reach."""

    def __init__(
        self, settings: KafkaSettings, group: str, topic: str, kind: type[Event], since: datetime
    ) -> None:
        """`since` is where to start if the group is new."""
        self._where: tuple[KafkaSettings, str, str] = settings, group, topic
        self._kind: type[Event] = kind
        self._open: ExitStack = ExitStack()
        self._reader: TopicReader | None = None
        self._opened_at: float = 0
        self._ids: TopicIds = TopicIds(settings)
        with self._reading() as reader:
            self._topic_id: str | None = reader.topic_id
            self._committed: Offsets = committed(*self._where, reader.partitions)
            self._next: Offsets = dict(self._committed) or reader.at(since, reader.bounds()[1])

    def close(self) -> None:
        self._reader = None
        self._open.close()

    def take(self, most: int | None = None) -> list[Record[Event]]:
        """The next records, of those that the topic has now."""
        topic = self._where[2]
        if (topic_id := self._ids.of(topic)) != self._topic_id:
            log.error("a topic was deleted and made again, and is read from its start", topic=topic)
            self.close()
            self._topic_id, self._next = topic_id, {}
        with self._reading() as reader:
            first, end = reader.bounds()
            start = {p: self._resume(p, first[p], end[p]) for p in end}
            messages = list(islice(reader.read(start, end), most)) if start != end else []
            records = list(self._parsed(reader, messages))
        self._next = start | {at.partition: at.offset + 1 for at in map(source_of, messages)}
        return records

    def pick(self, positions: Iterable[Position]) -> list[Record[Event]]:
        with self._reading() as reader:
            return list(self._parsed(reader, reader.pick(positions)))

    def commit(self, held: Iterable[Position]) -> None:
        """Commits all that was taken, up to the first record of each partition that is held."""
        offsets: Offsets = dict(self._next)
        for partition, offset in held:
            offsets[partition] = min(offset, offsets.get(partition, offset))
        if offsets != self._committed:
            commit(*self._where, offsets)
            self._committed = offsets

    def _resume(self, partition: int, first: int, end: int) -> int:
        offset = self._next.get(partition, first)
        if first <= offset <= end:
            return offset
        _, group, topic = self._where
        log.error("records were removed before they were forwarded", group=group, topic=topic)
        return first

    def _parsed(self, reader: TopicReader, messages: Iterable[Message]) -> Iterator[Record[Event]]:
        for message in messages:
            at = source_of(message)
            try:
                event = self._kind.model_validate_json(reader.json(message))
            except ValidationError:
                log.warning("not an event of Cutline's", **at.model_dump())
            else:
                yield Record(event, (at.partition, at.offset))

    @contextmanager
    def _reading(self) -> Iterator[TopicReader]:
        """A new reader finds new partitions. Committing again keeps idle offsets from expiring."""
        if not self._reader or time.monotonic() - self._opened_at > _REOPEN_SECONDS:
            self.close()
            settings, _, topic = self._where
            self._reader = self._open.enter_context(TopicReader(settings, topic))
            self._opened_at, self._committed = time.monotonic(), {}
        reader, self._reader = self._reader, None
        with self._open:  # A failure closes the reader, which turns it into a SetupError.
            yield reader
            self._reader, self._open = reader, self._open.pop_all()
