"""Faust's consumer, changed so that it cannot commit past a post that is not finished.

Faust acks records that it skips in a rebalance, commits past acks that come out of order, drops
records fetched as the flow stops, and reads aborted transactions. Here its acks count for nothing.
Every fetched record enters a `Window` before Faust sees it, and only that window is committed.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

import aiokafka
import structlog
from aiokafka.errors import KafkaError
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, Message

from cutline_streams.kafka.settings import KafkaSettings
from cutline_streams.pipeline.load import Load
from cutline_streams.worker.security import aiokafka_security
from cutline_streams.worker.window import Window

log = structlog.get_logger()

MAX_WINDOW = 200_000
"""Records, nearly all of them finished, that may queue behind a slow one."""


@dataclass
class Assignment:
    """What a worker holds between two rebalances. A rebalance drops it whole."""

    window: Window[TP] = field(default_factory=Window)
    committed: dict[TP, int] = field(default_factory=dict)
    offered: dict[tuple[TP, int], Any] = field(default_factory=dict)
    """Records on their way to the agent."""
    tasks: set[asyncio.Future[None]] = field(default_factory=set)


class ConsumerThread(driver.AIOKafkaConsumerThread):
    rebalances = 0
    consumer: "Consumer"

    def _create_worker_consumer(self, transport: driver.Transport) -> aiokafka.AIOKafkaConsumer:
        conf = self.app.conf
        return aiokafka.AIOKafkaConsumer(
            bootstrap_servers=driver.server_list(transport.url, transport.default_port),
            client_id="cutline",
            group_id=conf.id,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            max_poll_records=conf.broker_max_poll_records,
            # A worker that waits out an outage keeps its partitions: others would fare no better.
            max_poll_interval_ms=24 * 3600 * 1000,
            session_timeout_ms=int(conf.broker_session_timeout * 1000),
            heartbeat_interval_ms=int(min(conf.broker_session_timeout / 3, 1) * 1000),
            metadata_max_age_ms=30_000,
            **aiokafka_security(self.consumer.settings),
        )

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self.rebalances += 1
        await super().on_partitions_revoked(revoked)

    async def _fetch_records(self, *args: Any, **options: Any) -> Any:
        # aiokafka returns nothing during a rebalance, so the count says whose records these are.
        records = await super()._fetch_records(*args, **options)
        subscription = self._ensure_consumer()._subscription
        settled = not subscription.reassignment_in_progress
        assigned = subscription.assigned_partitions() if settled else ()
        states = {TP(*tp): subscription.subscription.assignment.state_value(tp) for tp in assigned}
        positions = {tp: state.position for tp, state in states.items() if state.has_valid_position}
        return records, positions, self.rebalances

    async def _commit(self, offsets: Mapping[TP, int]) -> bool:
        """A commit that fails is made again at the next interval. Faust would stop the worker."""
        try:
            await self._ensure_consumer().commit(
                {driver.ensure_aiokafka_TP(tp): offset for tp, offset in offsets.items()}
            )
        except KafkaError as error:
            log.warning("commit failed", why=type(error).__name__)
            return False
        return True


class Consumer(driver.Consumer):
    load: Load
    settings: KafkaSettings
    _thread: ConsumerThread

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.held = Assignment()
        self.draining = False
        self.idle_since: float | None = None
        """When Faust last finished a poll. None during one, which may wait long for the brokers."""

    def take(self, message: Message) -> Assignment | None:
        """The agent's claim on a record. None if it is a repeat, or from before a rebalance."""
        if self.draining or self.held.offered.pop((message.tp, message.offset), None) is None:
            return None
        self.load.add()
        return self.held

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[TP, Message]]:  # noqa: ASYNC109
        self.idle_since = monotonic()

        def ready() -> bool:
            return not self.held.offered and self.load.has_room()

        with suppress(TimeoutError):
            await asyncio.wait_for(self.load.until(ready), timeout)
        partitions = self._get_active_partitions()
        if self.draining or not (self.flow_active and partitions):
            await asyncio.sleep(0.1)
            return
        if len(self.held.window) >= MAX_WINDOW:
            await asyncio.sleep(0.1)
        elif ready():
            self.idle_since = None
            fetched: Any = await self._getmany(set(partitions), timeout)
            self.idle_since = monotonic()
            records, positions, rebalances = fetched
            if rebalances == self._thread.rebalances:
                for partition, record in self.scheduler.iterate(records):
                    tp = TP(*partition)
                    self.held.window.open(tp, record.offset)
                    self.held.offered[tp, record.offset] = record
                for tp, position in positions.items():
                    self.held.window.pass_over(tp, position)
        # Whatever Faust dropped on the way to the agent is offered again.
        for (tp, _), record in list(self.held.offered.items()):
            self._read_offset.clear()
            if self.flow_active:
                yield tp, self._to_message(tp, record)

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self.stop_flow()
        if self.held.tasks:  # A short grace spares most duplicates.
            await asyncio.wait(
                self.held.tasks, timeout=min(5, self.app.conf.broker_session_timeout / 3)
            )
        await self.force_commit()
        dropped, self.held = self.held, Assignment()
        for task in dropped.tasks:
            task.cancel()
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        await super().on_partitions_assigned(assigned, generation_id)
        log.info("partitions assigned", partitions=sorted(tp.partition for tp in assigned))

    async def force_commit(self, topics: Any = None, start_new_transaction: bool = True) -> bool:
        held = self.held
        due = dict(held.window.positions.items() - held.committed.items())
        done = False
        if due:
            with suppress(TimeoutError):
                done = await asyncio.wait_for(asyncio.shield(self._commit(due)), 5)
        if done:
            held.committed.update(due)
        return done

    def ack(self, message: Message) -> bool:
        message.acked = True
        return True

    async def perform_seek(self) -> None:
        """aiokafka starts each assignment at its committed offsets, and nothing is dropped."""

    def on_buffer_full(self, tp: TP) -> None:
        """`getmany` holds back instead."""

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's warnings about slow acks do not apply."""

    def _new_consumer_thread(self) -> ConsumerThread:
        return ConsumerThread(self, loop=self.loop, beacon=self.beacon)


class Transport(driver.Transport):
    Consumer = Consumer
