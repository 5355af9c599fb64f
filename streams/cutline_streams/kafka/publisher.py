"""Writes to Kafka, and returns only when the broker has confirmed."""

import asyncio
import re
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, Self

from confluent_kafka import KafkaError, KafkaException, Producer

from cutline_models.errors import SetupError
from cutline_streams.kafka.client import client_config
from cutline_streams.kafka.settings import KafkaSettings

Headers = Sequence[tuple[str, bytes]]

_TRACE = re.compile("(?i)traceparent|tracestate|baggage|b3|x-b3-.+|uber-trace-id")
_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)


def trace_headers(headers: Iterable[tuple[str, Any]] | None) -> Headers:
    """Those of W3C Trace Context, B3 and Jaeger. Others may be private to the posts topic."""
    return [(name, value) for name, value in headers or () if _TRACE.fullmatch(name)]


class TooLarge(Exception):
    """The topic will not take a record of this size."""


class Publisher:
    """A context manager. Writes are idempotent, and are confirmed by all in-sync replicas."""

    def __init__(self, settings: KafkaSettings, patience: float | None) -> None:
        """`patience` is how many seconds of a broker outage to wait out. None is for ever."""
        config = {
            **client_config(settings),
            "enable.idempotence": True,
            "partitioner": "murmur2_random",  # As Java's clients, so that keys land alike.
            "message.max.bytes": 1_000_000_000,  # The topic's own limit decides.
            "message.timeout.ms": int(1000 * (patience or 0)),
        }
        self._batching = Producer(config)
        self._single = Producer({**config, "batch.num.messages": 1})
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._poll, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._thread.join()
        for producer in (self._batching, self._single):
            producer.purge()
            producer.poll(0)

    async def publish(
        self, topic: str, key: str | bytes | None, value: bytes | None, headers: Headers = ()
    ) -> None:
        record = {"topic": topic, "key": key, "value": value, "headers": list(headers)}
        error = await _deliver(self._batching, record)
        if error and error.code() in _TOO_LARGE:
            # The broker refuses a whole batch, which may have been too large only together.
            error = await _deliver(self._single, record)
        if error and error.code() in _TOO_LARGE:
            raise TooLarge(f"{len(value or b''):,} bytes are more than topic {topic} takes")
        if error:
            raise SetupError(f"Kafka did not take a record for topic {topic}: {error.str()}")

    def _poll(self) -> None:
        while not self._closed.is_set():
            # A fatal error raises here, and also reaches each waiting record.
            with suppress(KafkaException):
                self._batching.poll(0.05)
                self._single.poll(0)


async def _deliver(producer: Producer, record: dict[str, Any]) -> KafkaError | None:
    loop = asyncio.get_running_loop()
    confirmed: asyncio.Future[KafkaError | None] = loop.create_future()

    def settle(error: KafkaError | None) -> None:
        if not confirmed.done():
            confirmed.set_result(error)

    def report(error: KafkaError | None, _: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(settle, error)

    while True:
        try:
            producer.produce(**record, on_delivery=report)
            return await confirmed
        except BufferError:
            await asyncio.sleep(0.05)
        except KafkaException as refusal:
            error: KafkaError = refusal.args[0]
            return error
