"""Reads topics without a consumer group, so that no worker's offsets are touched."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from itertools import groupby
from time import monotonic, sleep
from typing import Any, Self

import structlog
from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition
from pydantic import TypeAdapter, ValidationError

from cutline_models.errors import BadInput, SetupError, Unavailable
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Source, Verdict
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.schema_registry import Framing, is_framed
from cutline_streams.kafka.client import TopicIds, client_config, existing_topics
from cutline_streams.kafka.settings import KafkaSettings

log = structlog.get_logger()

Output = Verdict | DeadLetter | Retraction
_OUTPUT: TypeAdapter[Output] = TypeAdapter(Output)
Offsets = dict[int, int]
"""By partition."""
_NO_LEADER_YET = (KafkaError.NOT_LEADER_FOR_PARTITION, KafkaError.LEADER_NOT_AVAILABLE)


class TopicReader:
    """A context manager over one topic. It sees committed records only."""

    def __init__(self, settings: KafkaSettings, topic: str) -> None:
        partitions = existing_topics(settings).get(topic)
        if not partitions:
            raise SetupError(f"Kafka has no topic {topic}")
        self.topic = topic
        self._settings = settings
        self._framing = Framing(settings)
        self.partitions = partitions
        self._timeout = settings.connect_timeout
        self._consumer = Consumer(
            {
                **client_config(settings),
                "group.id": f"{settings.group}.reader",  # Required, but never joined.
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "auto.offset.reset": "error",
                "isolation.level": "read_committed",
                "fetch.wait.max.ms": 100,
                "fetch.queue.backoff.ms": 10,
                "queued.max.messages.kbytes": 16_384,
            }
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._consumer.close()
        if isinstance(error, KafkaException):
            raise SetupError(
                f"Topic {self.topic} could not be read: {error.args[0].str()}"
            ) from None

    @cached_property
    def topic_id(self) -> str | None:
        try:
            return TopicIds(self._settings).of(self.topic)
        except Unavailable as error:
            raise SetupError(f"Kafka did not describe {error}") from None

    def input(self, message: Message) -> Input:
        """The record as the worker sees it. A tombstone's value is empty."""
        headers: Any = message.headers() or ()
        return Input(
            message.value() or b"",
            source_of(message),
            time_ms=message.timestamp()[1],
            headers=headers,
            topic_id=self.topic_id,
        )

    def bounds(self) -> tuple[Offsets, Offsets]:
        """The oldest offsets that are kept, and the offsets that the next records will get."""
        first, end = {}, {}
        for partition in self.partitions:
            first[partition], end[partition] = self._watermarks(partition)
        return first, end

    def _watermarks(self, partition: int) -> tuple[int, int]:
        """A topic that was just created takes a moment to get its leaders."""
        asked, deadline = TopicPartition(self.topic, partition), monotonic() + self._timeout
        while True:
            try:
                return self._consumer.get_watermark_offsets(asked, self._timeout)
            except KafkaException as error:
                if error.args[0].code() not in _NO_LEADER_YET or monotonic() > deadline:
                    raise
            sleep(0.1)

    def at(self, time: datetime, end: Offsets) -> Offsets:
        """The first offsets at or after the time, or `end` where there is none."""
        stamp = max(0, int(time.timestamp() * 1000))
        asked = [TopicPartition(self.topic, partition, stamp) for partition in self.partitions]
        return {
            found.partition: found.offset if found.offset >= 0 else end[found.partition]
            for found in self._consumer.offsets_for_times(asked, self._timeout)
        }

    def read(self, start: Offsets, end: Offsets | None = None) -> Iterator[Message]:
        """The records from `start` up to `end`. Without an end, this follows the topic."""
        unread = {p for p in start if end is None or start[p] < end[p]}
        self._consumer.assign([TopicPartition(self.topic, p, start[p]) for p in unread])
        self._consumer.resume([TopicPartition(self.topic, p) for p in unread])
        silence = 0.0
        while unread:
            message = self._consumer.poll(0.5)
            silence = 0 if message is not None else silence + 0.5
            if end is not None and silence > 6 * self._timeout:
                raise SetupError(f"Kafka stopped answering while topic {self.topic} was read")
            if message is None or (partition := message.partition()) not in unread:
                continue
            error, offset = message.error(), message.offset() or 0
            if error and error.code() != KafkaError._PARTITION_EOF:
                raise KafkaException(error)
            if not error and (end is None or offset < end[partition]):
                yield message
            if end is not None and (error or offset + 1 >= end[partition]):
                unread.discard(partition)
                self._consumer.pause([TopicPartition(self.topic, partition)])

    def pick(self, wanted: Iterable[tuple[int, int]]) -> Iterator[Message]:
        """The records at these partitions and offsets, where the topic still has them."""
        first, end = self.bounds()
        kept = {(p, offset) for p, offset in wanted if first.get(p, 0) <= offset < end.get(p, 0)}
        # Records that lie close together are read in one go.
        for (partition, _), run in groupby(sorted(kept), lambda at: (at[0], at[1] // 200)):
            offsets = [offset for _, offset in run]
            for message in self.read({partition: offsets[0]}, {partition: offsets[-1] + 1}):
                if (partition, message.offset()) in kept:
                    yield message

    def json(self, message: Message) -> bytes:
        """A verdict's or a dead letter's JSON, also where its record is framed."""
        value = message.value() or b""
        try:
            return (
                json.dumps(self._framing.decode(value, self.topic)).encode()
                if is_framed(value)
                else value
            )
        except (BadInput, Unavailable) as error:
            raise SetupError(f"Topic {self.topic} could not be read: {error}") from None

    def outcomes(
        self, start: Offsets, end: Offsets | None = None
    ) -> Iterator[tuple[Message, Output]]:
        for message in self.read(start, end):
            try:
                yield message, _OUTPUT.validate_json(self.json(message))
            except ValidationError:
                log.warning("not an event of Cutline's", **source_of(message).model_dump())

    def everything(self) -> Iterator[Message]:
        return self.read(*self.bounds())


def source_of(message: Message) -> Source:
    topic, partition, offset = message.topic(), message.partition(), message.offset()
    return Source(topic=topic or "", partition=partition or 0, offset=offset or 0)
