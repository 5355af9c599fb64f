"""Moves alerts and retractions from their topics to one destination, a notice at a time."""

import asyncio
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, TypeVar

import structlog
from prometheus_client import Counter, Gauge

from cutline_models.errors import SetupError, Unavailable
from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Verdict
from cutline_streams import metrics
from cutline_streams.backoff import delays
from cutline_streams.kafka.publisher import Publisher
from cutline_streams.kafka.settings import KafkaSettings
from cutline_streams.platforms.forward.destination import Destination, Receipt
from cutline_streams.platforms.forward.inbox import Inbox
from cutline_streams.platforms.forward.outbox import MOST_HELD, Attempts, Outbox
from cutline_streams.platforms.progress import Progress
from cutline_streams.platforms.settings import ForwardSettings

log = structlog.get_logger()

Result = TypeVar("Result")

_READ_SECONDS = 0.5
_EPOCH = datetime.fromtimestamp(0, UTC)

EVENTS = Counter(
    "cutline_forward_events",
    "Alerts and retractions that are done with.",
    ["destination", "outcome"],
    registry=metrics.REGISTRY,
)
WAITING = Gauge(
    "cutline_forward_waiting",
    "Alerts and retractions that are read and not yet accepted.",
    ["destination"],
    registry=metrics.REGISTRY,
)
FAILING = Gauge(
    "cutline_forward_failing",
    "Notices that have failed and will be tried again, and 1 more while Kafka is out of reach.",
    ["destination"],
    registry=metrics.REGISTRY,
)


class Forwarder:
    def __init__(
        self,
        destination: Destination,
        publisher: Publisher,
        kafka: KafkaSettings,
        settings: ForwardSettings,
        since: datetime | None,
    ) -> None:
        """`since` is the oldest alert that a new destination gets."""
        group = f"{kafka.group}.forward.{destination.name}"
        self._destination = destination
        self._alerts = Inbox(kafka, group, kafka.alerts_topic, Verdict, since or _EPOCH)
        self._retractions = Inbox(kafka, group, kafka.retractions_topic, Retraction, _EPOCH)
        self._outbox = Outbox(destination, Progress(kafka, publisher, f"{group}/"), settings)
        self._outbox.restore(self._alerts, self._retractions)
        self._log = log.bind(destination=destination.name)
        self._pauses = delays(30)
        self._chores = {self._read: _READ_SECONDS, self._commit: 2, self._outbox.expire: 86_400}
        self._due: dict[object, float] = {}

    async def run(self, stop: asyncio.Event) -> None:
        """After `stop`, it finishes the notice in hand."""
        name, outbox = self._destination.name, self._outbox
        self._log.info("forwarding", unfinished=len(outbox.open))
        with closing(self._alerts), closing(self._retractions):
            while not stop.is_set():
                try:
                    has_sent, is_cut_off = await self._step(), False
                except Unavailable as error:
                    self._log.error("Kafka is failing, work is paused", why=str(error))
                    has_sent, is_cut_off = False, True
                WAITING.labels(name).set(len(outbox.alerts) + len(outbox.retractions))
                FAILING.labels(name).set(len(outbox.open) + is_cut_off)
                if not has_sent:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(stop.wait(), _READ_SECONDS)
            with suppress(Unavailable):
                await self._commit()

    async def _step(self) -> bool:
        for chore, seconds in self._chores.items():
            if time.monotonic() >= self._due.get(chore, 0):
                await chore()
                self._due[chore] = time.monotonic() + seconds
        if self._destination.service.ready_at > time.monotonic():
            return False
        if attempts := await self._outbox.next():
            await self._send(attempts)
        return attempts is not None

    async def _read(self) -> None:
        """Every retraction so far is read, so that no alert goes out that is known to be wrong."""
        outbox = self._outbox
        room = max(0, MOST_HELD - len(outbox.alerts))
        records = await _ask_kafka(self._alerts.take, room)
        for reason, count in outbox.add_alerts(records).items():
            self._count(reason, count)
            if reason not in ("repeated", "retracted_first"):
                self._log.info("alerts are not forwarded", reason=reason, count=count)
        while retractions := await _ask_kafka(self._retractions.take, MOST_HELD):
            await outbox.add_retractions(retractions)
            if len(retractions) < MOST_HELD:
                break

    async def _send(self, attempts: Attempts) -> None:
        notice = attempts.notice
        receipts: dict[str, Receipt] = {}
        try:
            if notice.alerts:
                receipts = await self._destination.report(notice)
            else:
                await self._destination.retract(notice)
        except Unavailable as error:
            # Both waits grow, so neither an outage nor one refused notice causes a flood.
            self._log.error("a notice was not accepted", case_id=notice.case_id, why=str(error))
            self._destination.service.pause(next(self._pauses))
            attempts.notice = replace(notice, is_retry=True)
            attempts.retry_at = time.monotonic() + next(attempts.waits)
            return
        self._pauses = delays(30)
        await self._outbox.finish(attempts, receipts)
        self._count("alerted", len(receipts))
        self._count("gone", len(notice.alerts) - len(receipts))
        self._count("retracted", len(notice.retractions))

    async def _commit(self) -> None:
        alerts, retractions = self._outbox.alerts.values(), self._outbox.retractions.values()
        await _ask_kafka(self._alerts.commit, [each.position for each in alerts])
        await _ask_kafka(self._retractions.commit, [each.position for each in retractions])

    def _count(self, outcome: str, count: int) -> None:
        EVENTS.labels(self._destination.name, outcome).inc(count)


async def _ask_kafka(call: Callable[[Any], Result], argument: object) -> Result:
    """A read or a commit that fails has changed nothing, so it can wait for the brokers."""
    try:
        return await asyncio.to_thread(call, argument)
    except SetupError as error:
        raise Unavailable(str(error)) from None
