"""Faust's consumer, changed so that it cannot commit past a post that is not finished.

Faust acks records that it skips in a rebalance, commits past acks that come out of order, drops
records fetched as the flow stops, and reads aborted transactions. Here its acks count for nothing.
Every fetched record enters a `Window` before Faust sees it, and only that window is committed.
Each commit names its topic's id, so that no offset carries over to a topic that was made again.
"""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

import aiokafka
import structlog
from aiokafka.consumer.fetcher import OffsetResetStrategy
from aiokafka.errors import KafkaError, OffsetMetadataTooLargeError
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, Message

from cutline_models.errors import Unavailable
from cutline_streams import metrics
from cutline_streams.kafka.checkpoint import MAX_NOTE, Checkpoint
from cutline_streams.kafka.client import TopicIds
from cutline_streams.kafka.settings import KafkaSettings
from cutline_streams.pipeline.load import Load
from cutline_streams.threads import on_daemon
from cutline_streams.worker.security import aiokafka_security
from cutline_streams.worker.waiting import Waiting
from cutline_streams.worker.window import Window

log = structlog.get_logger()

MAX_WINDOW = 200_000
"""Records, nearly all of them finished, that may queue behind a slow one."""
ID_INTERVAL = 1
"""Seconds between the checks that the topics are still the same ones."""


@dataclass
class Assignment:
    """What a worker holds between two rebalances. A rebalance drops it whole."""

    window: Window[TP] = field(default_factory=Window)
    waiting: Waiting = field(default_factory=Waiting)
    topic_ids: dict[str, str | None] | None = None
    """None until the consumer has been placed at its checkpoints."""
    committed: dict[TP, tuple[int, str]] = field(default_factory=dict)
    offered: dict[tuple[TP, int], Any] = field(default_factory=dict)
    """Records on their way to the agent."""
    tasks: set[asyncio.Future[None]] = field(default_factory=set)


class ConsumerThread(driver.AIOKafkaConsumerThread):
    rebalances = 0
    max_note = MAX_NOTE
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

    async def place(self, topic_ids: Mapping[str, str | None]) -> dict[TP, Checkpoint] | None:
        """Seek each partition to its checkpoint's end. None if the assignment is not settled."""
        consumer, rebalances = self._ensure_consumer(), self.rebalances
        assigned = consumer.assignment()
        try:
            asking = consumer._coordinator.fetch_committed_offsets(assigned)
            commits = await asyncio.wait_for(asking, 5)
        except TimeoutError:
            return None
        unsettled = consumer._subscription.reassignment_in_progress or rebalances != self.rebalances
        if unsettled or assigned != consumer.assignment():
            return None
        if any(tp.topic not in topic_ids for tp in assigned):
            return None
        found = {TP(*tp): Checkpoint.read(*at) for tp, at in commits.items() if at.offset >= 0}
        for tp in assigned:
            if tp in found and not found[tp].is_stale(topic_ids[tp.topic]):
                consumer.seek(tp, found[tp].end)
            else:
                consumer._fetcher.request_offset_reset([tp], OffsetResetStrategy.EARLIEST)
        return found

    async def _commit(self, offsets: Mapping[TP, Any]) -> bool:
        """A commit that fails is made again at the next interval. Faust would stop the worker."""
        try:
            await self._ensure_consumer().commit(
                {driver.ensure_aiokafka_TP(tp): offset for tp, offset in offsets.items()}
            )
        except KafkaError as error:
            if isinstance(error, OffsetMetadataTooLargeError):
                self.max_note //= 2
            log.warning("commit failed", why=type(error).__name__)
            return False
        return True


class Consumer(driver.Consumer):
    load: Load
    settings: KafkaSettings
    ids: TopicIds
    _thread: ConsumerThread

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.held = Assignment()
        self.draining = False
        self.idle_since: float | None = None
        """When Faust last finished a poll. None during one, which may wait long for the brokers."""
        self._ids: dict[str, str | None] = {}
        """The topics' ids, as the brokers last gave them."""
        self._ids_at = 0.0

    def take(self, message: Message) -> Any:
        """The agent's claim on a record. None if it is a repeat, or from before a rebalance."""
        if self.draining:
            return None
        self.load.add()
        return self.held.offered.pop((message.tp, message.offset), None)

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
        self.idle_since = None
        if self.held.topic_ids is None and not await self._place(partitions):
            current = False
        else:
            if len(self.held.window) >= MAX_WINDOW or self.held.waiting.is_full:
                await asyncio.sleep(0.1)
            elif ready():
                await self._fetch(partitions, timeout)
            current = await self._topics_are_the_same()
        self.idle_since = monotonic()
        if not current:
            await asyncio.sleep(0.2)
            return
        # Whatever Faust dropped on the way to the agent is offered again.
        for (tp, _), record in list(self.held.offered.items()):
            self._read_offset.clear()
            if self.flow_active:
                yield tp, self._to_message(tp, record)

    async def _fetch(self, partitions: set[TP], seconds: float) -> None:
        held = self.held
        fetched: Any = await self._getmany(set(partitions), seconds)
        records, positions, rebalances = fetched
        if rebalances == self._thread.rebalances and held is self.held:
            for partition, record in self.scheduler.iterate(records):
                tp = TP(*partition)
                held.window.open(tp, record.offset)
                held.offered[tp, record.offset] = record
            for tp, position in positions.items():
                held.window.pass_over(tp, position)

    async def _place(self, partitions: set[TP]) -> bool:
        """Begin an assignment where the last one left off, its waiting posts included."""
        held, topics = self.held, {tp.topic for tp in partitions}
        if not await self._ask_ids(topics):
            return False
        ids = {topic: self._ids[topic] for topic in topics}
        found = await self._thread.call_thread(self._thread.place, ids)
        if found is None or held is not self.held:
            return False
        for tp, checkpoint in found.items():
            if checkpoint.is_stale(ids[tp.topic]):
                log.warning("a commit is from an earlier topic of this name", **tp._asdict())
            else:
                held.waiting.resume(tp, checkpoint)
                held.window.pass_over(tp, checkpoint.end)
        held.topic_ids = ids
        return True

    async def _topics_are_the_same(self) -> bool:
        """If one is not, the assignment begins again, once the posts in hand are finished."""
        held = self.held
        if held.topic_ids is None:
            return False
        if monotonic() - self._ids_at > ID_INTERVAL and not await self._ask_ids(held.topic_ids):
            return False
        if all(known in (None, self._ids[topic]) for topic, known in held.topic_ids.items()):
            return True
        if not held.tasks:
            await self.force_commit()
            if held is self.held and not held.tasks:
                log.warning("starting again from the commits", waiting_posts=len(held.waiting))
                self.held = Assignment()
        return False

    async def _ask_ids(self, topics: Collection[str]) -> bool:
        asked_at = monotonic()
        try:
            ids = await on_daemon(lambda: {topic: self.ids.of(topic) for topic in topics})
        except Unavailable as error:
            log.error("a dependency is failing, work is paused", dependency="kafka", why=str(error))
            await asyncio.sleep(1)
            return False
        for topic, topic_id in ids.items():
            if topic_id and self._ids.get(topic) not in (None, topic_id):
                log.error("a topic was made again, and is read from its start", topic=topic)
                metrics.RECREATED.inc()
            self._ids[topic] = topic_id or self._ids.get(topic)
        self._ids_at = asked_at
        return True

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
        ids, max_note = held.topic_ids or {}, self._thread.max_note
        commits = {
            tp: held.waiting.checkpoint(tp, end, ids.get(tp.topic)).commit(max_note)
            for tp, end in held.window.positions.items()
        }
        due: dict[TP, Any] = dict(commits.items() - held.committed.items())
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
        """`_place` does this, before an assignment's first fetch."""

    def on_buffer_full(self, tp: TP) -> None:
        """`getmany` holds back instead."""

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's warnings about slow acks do not apply."""

    def _new_consumer_thread(self) -> ConsumerThread:
        return ConsumerThread(self, loop=self.loop, beacon=self.beacon)


class Transport(driver.Transport):
    Consumer = Consumer
