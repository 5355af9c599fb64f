"""Judges posts again when the memory has learned something about their photos.

The queue is in the memory, and holds only where each post lies on Kafka. The worker that has the
post's partition reads it from there, so a post's outputs always come from one worker.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

import structlog
from prometheus_client import Counter

from cutline_models.errors import BadInput, SetupError
from cutline_models.memory import pending
from cutline_models.memory.pending import Due
from cutline_streams.formats.inputs import Input
from cutline_streams.kafka.reader import TopicReader, source_of
from cutline_streams.pipeline.origin import log_of
from cutline_streams.pipeline.store import Store
from cutline_streams.threads import from_thread
from cutline_streams.worker.settings import WorkerSettings

log = structlog.get_logger()

JUDGED_AGAIN = Counter(
    "cutline_judged_again", "Posts that were judged again on late evidence.", ["outcome"]
)
TICK = 1
"""Seconds between looks at the queue. A post that was being remembered as the evidence came has
been committed by the next look, and so is not missed."""
AT_ONCE = 32


class LateEvidence:
    def __init__(
        self,
        store: Store,
        settings: WorkerSettings,
        partitions: Callable[[], set[int]],
        judge: Callable[[Input, int, Sequence[str]], Awaitable[str]],
    ) -> None:
        self._store = store
        self._settings = settings
        self._partitions = partitions
        self._judge = judge
        self._in_hand: dict[int, asyncio.Task[None]] = {}

    async def run(self) -> None:
        try:
            while True:
                newest = await self._store.run(pending.newest_lesson)
                await asyncio.sleep(TICK)
                days = self._settings.rejudge_days
                while newest and await self._store.run(pending.queue_posts, newest, days):
                    pass
                await self._start_some()
        finally:
            for task in self._in_hand.values():
                task.cancel()

    async def _start_some(self) -> None:
        for version in [version for version, task in self._in_hand.items() if task.done()]:
            self._in_hand.pop(version).result()
        partitions, rate = self._partitions(), self._settings.rejudge_rate
        wanted = len(self._in_hand) + max(1, round(2 * rate))
        found = await self._store.run(pending.due, self._settings.posts_topic, partitions, wanted)
        due = [each for each in found if each.version not in self._in_hand]
        if not due:
            return
        try:
            # On a daemon thread, so that a broker that is down cannot hold up the exit.
            events = await anext(from_thread(map(self._read, [due])))
        except SetupError as error:
            log.warning("the posts to judge again could not be read", why=str(error))
            return
        for each in due:
            event = events.get((each.log, each.position))
            busy = [task for task in self._in_hand.values() if not task.done()]
            if len(busy) >= AT_ONCE:
                await asyncio.wait(busy, return_when=asyncio.FIRST_COMPLETED)
            self._in_hand[each.version] = asyncio.create_task(self._again(each, event))
            await asyncio.sleep(1 / rate if event else 0)

    def _read(self, due: list[Due]) -> dict[tuple[str, int], Input]:
        found = {}
        with TopicReader(self._settings, self._settings.posts_topic) as reader:
            for message in reader.pick((each.partition, each.position) for each in due):
                at = source_of(message)
                place = log_of(at.topic, reader.topic_id, at.partition), at.offset
                found[place] = reader.input(message)
        return found

    async def _again(self, due: Due, event: Input | None) -> None:
        outcome = "off_the_topic"
        try:
            if event:
                outcome = await self._judge(event, due.round, due.files)
        except BadInput as error:
            log.warning("a post could not be judged again", cause=error.cause, why=error.message)
            outcome = "failed"
        await self._store.run(pending.finish, due)
        JUDGED_AGAIN.labels(outcome).inc()
