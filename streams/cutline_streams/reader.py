"""Reads topics without a consumer group, so that no worker's offsets are touched."""

from collections.abc import Iterator
from datetime import datetime
from typing import Self

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from cutline_models.errors import SetupError
from cutline_streams.kafka import client_config, existing_topics
from cutline_streams.settings import KafkaSettings

Offsets = dict[int, int]
"""By partition."""


class TopicReader:
    """A context manager over one topic. It sees committed records only."""

    def __init__(self, settings: KafkaSettings, topic: str) -> None:
        partitions = existing_topics(settings).get(topic)
        if not partitions:
            raise SetupError(f"Kafka has no topic {topic}")
        self.topic = topic
        self.partitions = partitions
        self._timeout = settings.connect_timeout
        self._consumer = Consumer(
            {
                **client_config(settings),
                "group.id": f"{settings.group}.reader",  # Required, but never joined.
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "auto.offset.reset": "earliest",
                "isolation.level": "read_committed",
                "fetch.wait.max.ms": 100,
                "fetch.queue.backoff.ms": 10,
                "queued.max.messages.kbytes": 16_384,
            }
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._consumer.close()

    def bounds(self) -> tuple[Offsets, Offsets]:
        """The oldest offsets that are kept, and the offsets that the next records will get."""
        first, end = {}, {}
        for partition in self.partitions:
            asked = TopicPartition(self.topic, partition)
            first[partition], end[partition] = self._consumer.get_watermark_offsets(
                asked, self._timeout
            )
        return first, end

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

    def everything(self) -> Iterator[Message]:
        return self.read(*self.bounds())
