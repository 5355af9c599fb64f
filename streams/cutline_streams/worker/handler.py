"""What the worker does with one record. It returns only when the record may be committed."""

import asyncio
from collections.abc import Callable

from cutline_models.errors import BadInput
from cutline_models.memory import alerts
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.post import Post
from cutline_schemas.review import Review
from cutline_schemas.verdict import Verdict
from cutline_streams import metrics
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.platforms import Deletion, NotAPost
from cutline_streams.pipeline.runner import Runner
from cutline_streams.pipeline.turns import Turns
from cutline_streams.worker.delivery import Delivery
from cutline_streams.worker.settings import WorkerSettings


class Handler:
    def __init__(self, runner: Runner, delivery: Delivery, settings: WorkerSettings) -> None:
        self._runner = runner
        self._delivery = delivery
        self._settings = settings
        self._reviews_topic = settings.reviews_topic
        self._ledger = runner.memory.writable
        self._reading = asyncio.Lock()
        self._turns = Turns()

    async def start(self) -> None:
        if self._ledger:
            self._runner.models.start_judge()

    async def keep_up(self, partitions: Callable[[], set[int]]) -> None:
        """The work that no record causes. `partitions` gives those that this worker has."""
        await self._runner.memory.keep_expiring(self._settings.memory_days)

    async def handle(self, event: Input, tombstone: bytes | None) -> str:
        """Gives the kind of outcome. `tombstone` is the key of a record that has no value.

        The records about one post are handled one after another, so that a retraction follows its
        alert, and a deletion finds all that there is to erase.
        """
        try:
            async with self._reading:
                read = await self._read(event, tombstone)
            if isinstance(read, str):
                return read
            with self._turns.take(read.id if isinstance(read, Post) else read.post_id) as turn:
                if self._ledger and not turn.has_come:
                    with self._runner.load.holding(parked=1):
                        await turn.wait()
                if isinstance(read, Post):
                    return await self._post(read, event)
                if isinstance(read, Review):
                    return await self._review(read, event)
                return await self._deletion(read, event)
        except BadInput as error:
            return _kind(await self._delivery.deliver(event, event.dead_letter(error)))

    async def _read(self, event: Input, tombstone: bytes | None) -> Post | Review | NotAPost:
        if event.source and event.source.topic == self._reviews_topic:
            return await self._runner.format.review(event) if tombstone is None else "ignored"
        if tombstone is None:
            return await self._runner.format.read(event)
        return Deletion(tombstone.decode(errors="replace")) if tombstone else "ignored"

    async def _post(self, post: Post, event: Input) -> str:
        outcome = await self._runner.outcome(post, event)
        if isinstance(outcome, str):
            return outcome
        retracted, retractions, at = False, [], event.time
        if self._ledger and isinstance(outcome, Verdict):
            if outcome.verdict == "out_of_context":
                retracted = not await self._ledger.run(alerts.raise_alert, outcome, at, at=at)
            else:
                retractions = await self._ledger.run(alerts.clear, outcome, at, at=at)
        outcome = await self._delivery.deliver(event, outcome, retracted)
        await self._delivery.retract(event, retractions)
        return _kind(outcome)

    async def _review(self, review: Review, event: Input) -> str:
        assert self._ledger
        reviewed = await self._ledger.run(alerts.review, review, event.time, at=event.time)
        await self._delivery.retract(event, reviewed.retractions)
        if reviewed.basis:
            metrics.REVIEWS.labels(review.decision, reviewed.basis).inc()
        return "review"

    async def _deletion(self, deletion: Deletion, event: Input) -> str:
        if self._ledger:
            at = event.time_ms / 1000
            _, retractions = await asyncio.gather(
                self._runner.memory.erase([deletion.post_id], [], at),
                self._ledger.run(alerts.delete, deletion.post_id, at, at=at),
            )
            await self._delivery.retract(event, retractions)
        return "deletion"


def _kind(outcome: Verdict | DeadLetter) -> str:
    return outcome.verdict if isinstance(outcome, Verdict) else "dead_letter"
