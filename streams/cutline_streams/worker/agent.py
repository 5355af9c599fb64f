"""The service: a Faust agent that turns posts into verdicts, and commits only what is done."""

import asyncio
import tempfile
from collections import Counter
from collections.abc import AsyncIterable, Awaitable
from contextlib import AsyncExitStack, aclosing, suppress
from pathlib import Path
from time import monotonic
from typing import Any

import faust
import structlog
from faust.app import BootStrategy
from faust.types import TP

from cutline_models.errors import SetupError
from cutline_models.runtime.hardware import settle_in
from cutline_schemas.verdict import Source
from cutline_streams import metrics
from cutline_streams.audit.pipelines import record_pipeline
from cutline_streams.fetch.wait import Postponed, Wait
from cutline_streams.formats.inputs import Input
from cutline_streams.kafka.client import TopicIds
from cutline_streams.kafka.group import place_new_group, watch_backlog
from cutline_streams.kafka.publisher import Publisher
from cutline_streams.kafka.topics import ensure_topics
from cutline_streams.pipeline.runner import Runner
from cutline_streams.sources.archive import load_archive
from cutline_streams.worker.consumer import Assignment, Consumer, Transport
from cutline_streams.worker.delivery import Delivery
from cutline_streams.worker.handler import Handler
from cutline_streams.worker.health import serving
from cutline_streams.worker.rereading import events_of
from cutline_streams.worker.settings import WorkerSettings

log = structlog.get_logger()


class _ConsumerOnly(BootStrategy):
    enable_web = False
    enable_kafka_producer = False


class _App(faust.App):
    BootStrategy = _ConsumerOnly

    def _new_transport(self) -> Transport:
        return Transport(self.conf.broker_consumer, self)


class Worker:
    def __init__(
        self, runner: Runner, settings: WorkerSettings, archive: Path | None = None
    ) -> None:
        """`archive` is imported before the first post is read."""
        self._archive = archive
        self.counts: Counter[str] = Counter()
        self._runner = runner
        self._settings = settings
        self._stopping = asyncio.Event()
        self._error: BaseException | None = None
        self._consumer: Consumer | None = None

    def stop(self) -> None:
        """Take no more posts, finish those in hand, commit, and let `run` return."""
        self._stopping.set()

    async def run(self) -> None:
        settings = self._settings
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(serving(settings.listen, self._stuck, self._unready))
            await asyncio.to_thread(ensure_topics, settings, settings.topics)
            await asyncio.to_thread(place_new_group, settings, settings.start)
            stack.callback(asyncio.create_task(watch_backlog(settings)).cancel)
            publisher = stack.enter_context(Publisher(settings, None))
            if not await self._unless_stopped(stack.enter_async_context(self._runner)):
                return
            if self._archive and self._runner.memory.writable:
                await load_archive(self._runner, self._archive)
            delivery = Delivery(publisher, settings)
            self._handler = Handler(self._runner, delivery, settings)
            await self._handler.start()
            upkeep = asyncio.create_task(self._handler.keep_up(self._partitions))
            upkeep.add_done_callback(self._stop_on_error)
            stack.callback(upkeep.cancel)
            await record_pipeline(publisher, settings, self._runner.detector)
            settle_in()
            await self._consume(self._app(stack.enter_context(tempfile.TemporaryDirectory())))
        log.info("worker stopped", **self.counts)
        if self._error:
            raise self._error

    async def _unless_stopped(self, starting: Awaitable[object]) -> bool:
        """A start may wait for the memory's store, and a signal must still end it."""
        tasks = [asyncio.ensure_future(each) for each in (starting, self._stopping.wait())]
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        return not tasks[0].cancelled() and bool(tasks[0].result())

    def _start(self, held: Assignment, tp: TP, event: Input, tombstone: bytes | None) -> None:
        task = self._runner.load.start(self._handle(held, tp, event, tombstone), len(event.value))
        held.tasks.add(task)
        task.add_done_callback(held.tasks.discard)
        task.add_done_callback(self._stop_on_error)

    async def _handle(
        self, held: Assignment, tp: TP, event: Input, tombstone: bytes | None
    ) -> None:
        """The order that loses nothing: judge, have every output confirmed, then allow a commit."""
        assert event.source
        try:
            kind = await self._handler.handle(event, tombstone)
        except Postponed as error:
            held.waiting.add(tp, event.source.offset, error.wait, event)
        else:
            held.waiting.finish(tp, event.source.offset)
            self.counts[kind] += 1
            metrics.EVENTS.labels(kind).inc()
        held.window.finish(tp, event.source.offset)

    async def _try_again(self, consumer: Consumer) -> None:
        """Give each post that was put aside another try when its time has come."""
        while not consumer.draining:
            held, started = consumer.held, monotonic()
            metrics.POSTPONED.set(len(held.waiting))
            metrics.WAITING.labels("image_hosts").set(held.waiting.is_full)
            due = held.waiting.take_due(self._runner.fetcher.hosts)
            pause = max(0.05 if due else 0.25, 20 * (monotonic() - started))
            async with aclosing(events_of(due, held, self._settings)) as events:
                async for tp, event in events:
                    await self._runner.load.room_for_post()
                    if consumer.draining or held is not consumer.held:
                        break
                    self._start(held, tp, event, None)
            await asyncio.sleep(pause)

    def _partitions(self) -> set[int]:
        """Those of the posts topic that are this worker's now."""
        if not (self._consumer and self._consumer.held.topic_ids) or self._stopping.is_set():
            return set()  # Faust has no assignment to give before its thread has started.
        assigned = self._consumer.assignment()
        return {tp.partition for tp in assigned if tp.topic == self._settings.posts_topic}

    def _stuck(self) -> str | None:
        """A worker that is idle, or waits for Kafka, a host or a store, is not stuck."""
        limit = self._settings.stuck_after
        for stage in self._runner.models.all:
            if stage.stalled_for > limit:
                return f"the {stage.name} stage has finished nothing for {limit:g} s"
        idle_since = self._consumer and self._consumer.idle_since
        if idle_since and monotonic() - idle_since > max(limit, 5):
            return f"the consumer has not polled for {limit:g} s"
        return None

    def _unready(self) -> str | None:
        if not self._consumer or any(stage.down for stage in self._runner.models.all):
            return "the models are not warm"
        return "draining" if self._stopping.is_set() else None

    async def _agent(self, stream: Any) -> None:
        events: AsyncIterable[faust.EventT[Any]] = stream.events()
        async for event in events:
            message = event.message
            if self._consumer and (record := self._consumer.take(message)):
                held = self._consumer.held
                given = Input(
                    record.value or b"",
                    Source(topic=record.topic, partition=record.partition, offset=record.offset),
                    time_ms=record.timestamp or 0,
                    headers=record.headers or (),
                    topic_id=(held.topic_ids or {}).get(record.topic),
                    wait=Wait(),
                )
                tombstone = (record.key or b"") if record.value is None else None
                self._start(held, message.tp, given, tombstone)

    def _stop_on_error(self, task: asyncio.Future[None]) -> None:
        """An error here is ours. The post stays uncommitted, for the next worker."""
        if not task.cancelled() and task.exception():
            self._error = self._error or task.exception()
            self.stop()

    async def _consume(self, app: faust.App) -> None:
        assert isinstance(app.consumer, Consumer)
        consumer = self._consumer = app.consumer
        consumer.load, consumer.settings = self._runner.load, self._settings
        consumer.ids = await asyncio.to_thread(TopicIds, self._settings)
        running = [asyncio.create_task(self._serve(app))]
        running.append(asyncio.create_task(self._try_again(consumer)))
        for each in running:
            each.add_done_callback(self._stop_on_error)
        try:
            await self._stopping.wait()
            consumer.draining = True
            log.info("draining", posts=len(consumer.held.tasks))
            if consumer.held.tasks:
                await asyncio.wait(consumer.held.tasks, timeout=self._settings.drain_timeout)
            await consumer.force_commit()
        finally:
            for task in [*running, *consumer.held.tasks]:
                task.cancel()
            with suppress(TimeoutError):
                await asyncio.wait_for(app.stop(), 10)

    async def _serve(self, app: faust.App) -> None:
        await app.start()
        while not (app.crashed or app.should_stop):  # noqa: ASYNC110
            await asyncio.sleep(0.5)
        raise SetupError(f"The Kafka consumer stopped: {app.crash_reason!r}")

    def _app(self, scratch: str) -> faust.App:
        settings = self._settings
        app = _App(
            settings.group,
            broker=[f"kafka://{broker}" for broker in settings.brokers],
            datadir=scratch,
            key_serializer="raw",
            value_serializer="raw",
            broker_commit_interval=1.0,
            broker_max_poll_records=self._runner.models.batch_size,
            broker_session_timeout=settings.session_timeout,
            stream_buffer_maxsize=1_000_000,
            stream_recovery_delay=0,
            stream_wait_empty=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            loop=asyncio.get_running_loop(),
        )
        reviews = [settings.reviews_topic] if self._runner.memory.writable else []
        app.agent(app.topic(settings.posts_topic, *reviews), name="judge")(self._agent)
        return app
