"""What the worker does with one record. It returns only when the record may be committed."""

import asyncio
from collections.abc import Callable, Sequence

from cutline_models.errors import BadInput
from cutline_models.memory import alerts, reviews
from cutline_models.memory.history import GONE
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.post import Post
from cutline_schemas.review import Retraction, Review
from cutline_schemas.verdict import Verdict
from cutline_streams import metrics
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.platforms import AccountDeletion, Deletion, NotAPost
from cutline_streams.pipeline.origin import stamp_of
from cutline_streams.pipeline.runner import Judged, Runner
from cutline_streams.pipeline.turns import Turns
from cutline_streams.sources.lookups import Lookups
from cutline_streams.worker.delivery import Delivery
from cutline_streams.worker.late import LateEvidence
from cutline_streams.worker.review_lag import ReviewLag
from cutline_streams.worker.settings import WorkerSettings


class Handler:
    def __init__(self, runner: Runner, delivery: Delivery, settings: WorkerSettings) -> None:
        self._runner = runner
        self._delivery = delivery
        self._settings = settings
        self._memory = runner.memory
        self._store = runner.memory.writable
        self._reading = asyncio.Lock()
        self._turns = Turns()
        self._review_lag = ReviewLag(settings)
        self._lookups = Lookups(runner, settings)

    async def start(self) -> None:
        if self._memory.is_on:
            self._runner.models.start_judge()

    async def keep_up(self, partitions: Callable[[], set[int]]) -> None:
        """The work that no record causes. `partitions` gives those that this worker has."""
        if self._store:
            late = LateEvidence(self._store, self._settings, partitions, self._judge_again)
            await asyncio.gather(
                self._memory.keep_expiring(self._settings.memory_days),
                late.run(),
                self._lookups.run(),
                self._review_lag.run(),
            )

    async def handle(self, event: Input, tombstone: bytes | None) -> str:
        """Gives the kind of outcome. `tombstone` is the key of a record that has no value.

        The records about one post are handled one after another, so that a retraction follows its
        alert. So are all reviews.
        """
        try:
            async with self._reading:
                read = await self._read(event, tombstone)
            if isinstance(read, str):
                return read
            with self._turns.take(_subject(read)) as turn:
                if not turn.has_come:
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
        if event.source and event.source.topic == self._settings.reviews_topic:
            return await self._runner.format.review(event) if tombstone is None else "ignored"
        if tombstone is None:
            return await self._runner.format.read(event)
        return Deletion(tombstone.decode(errors="replace")) if tombstone else "ignored"

    async def _post(self, post: Post, event: Input) -> str:
        if skipped := await self._enter(post, event, stamp_of(event).redriven):
            return skipped
        try:
            judged = await self._runner.judged(post, event)
        except BadInput as error:
            raise BadInput(error.cause, error.message, post.id) from None
        return await self._publish(judged, event)

    async def _judge_again(self, event: Input, round_: int, stored: Sequence[str]) -> str:
        """Raises `BadInput` if the post can no longer be judged. Its verdict then stands."""
        post = await self._runner.format.read(event)
        if not isinstance(post, Post):
            return "ignored"
        if skipped := await self._enter(post, event, only_if_current=True):
            return skipped
        judged = await self._runner.judged(post, event, stored, round_)
        with self._turns.take(post.id) as turn:
            await turn.wait()
            return await self._publish(judged, event)

    async def _enter(self, post: Post, event: Input, only_if_current: bool) -> str | None:
        """Put the record in its post's history. Gives why it is not to be judged, if it is not."""
        entered = await self._memory.enter(post, stamp_of(event))
        await self._retract(event, entered.retractions)
        if entered.fate in GONE:
            return "erased"
        return "replaced" if only_if_current and entered.fate == "replaced" else None

    async def _publish(self, judged: Judged | None, event: Input) -> str:
        if not judged:
            return "erased"
        verdict, settled = judged.verdict, alerts.Settled("alert")
        if self._store and judged.version:
            settled = await self._store.run(alerts.settle, verdict, judged.version, event.time)
        if settled.publish == "nothing":
            return "unchanged" if verdict.round else "erased"
        outcome = await self._delivery.deliver(event, verdict, settled.publish == "alert")
        await self._retract(event, settled.retractions)
        if not verdict.round:
            self._lookups.notice(verdict, judged.reports)
        return _kind(outcome)

    async def _review(self, review: Review, event: Input) -> str:
        assert self._store
        reviewed = await self._store.run(reviews.review, review, stamp_of(event))
        await self._retract(event, reviewed.retractions)
        if reviewed.basis:
            metrics.REVIEWS.labels(review.decision, reviewed.basis).inc()
        return "review"

    async def _deletion(self, deletion: Deletion | AccountDeletion, event: Input) -> str:
        if self._store:
            with self._runner.load.holding(parked=1):
                await self._review_lag.caught_up()
        await self._retract(event, await self._memory.delete(deletion, stamp_of(event)))
        return "deletion"

    async def _retract(self, event: Input, retractions: list[Retraction]) -> None:
        if self._store and retractions:
            await self._delivery.retract(event, retractions)
            await self._store.run(alerts.told, retractions)


def _subject(read: Post | Review | Deletion | AccountDeletion) -> object:
    if isinstance(read, Post):
        return read.id
    return read.post_id if isinstance(read, Deletion) else type(read)


def _kind(outcome: Verdict | DeadLetter) -> str:
    return outcome.verdict if isinstance(outcome, Verdict) else "dead_letter"
