"""Lets a deletion wait for the reviews that were written before it.

A platform upholds a case and takes its post down at once, on two topics. If the deletion were
handled first, the case's words would be gone before the review could keep them.
"""

import asyncio
from contextlib import suppress
from time import monotonic, sleep

from confluent_kafka import KafkaException

from cutline_models.errors import SetupError
from cutline_streams.kafka.group import committed
from cutline_streams.kafka.reader import Offsets, TopicReader
from cutline_streams.kafka.settings import KafkaSettings
from cutline_streams.pipeline.batching import Batcher, Job, settle
from cutline_streams.threads import from_thread

LONGEST_WAIT = 10
"""Seconds. Erasure is never held up for longer."""


class ReviewLag:
    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._batches = Batcher("review_lag", 0, 100_000)
        self._reader: TopicReader | None = None
        self._handled: Offsets = {}

    async def caught_up(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._batches.submit(None), LONGEST_WAIT)

    async def run(self) -> None:
        """The deletions that wait at one time share one question to the brokers."""

        async def answer(jobs: list[Job]) -> None:
            with suppress(SetupError, KafkaException):
                await anext(from_thread(map(self._wait, [monotonic() + LONGEST_WAIT])))
            settle(jobs, [None] * len(jobs))

        await self._batches.serve(answer)

    def _wait(self, deadline: float) -> bool:
        settings = self._settings
        reader = self._reader = self._reader or TopicReader(settings, settings.reviews_topic)
        first, end = reader.bounds()
        while any(max(first[p], self._handled.get(p, 0)) < end[p] for p in end):
            if monotonic() > deadline:
                self._handled = end  # These are not waited for again.
                return False
            sleep(0.1)
            self._handled = committed(settings, settings.group, reader.topic, reader.partitions)
        return True
