"""Puts a moderator's decision on the reviews topic, unless the case has moved on meanwhile."""

import asyncio
from contextlib import suppress

from cutline_models.errors import SetupError
from cutline_schemas.review import Review, ReviewDecision
from cutline_streams.desk.cases import Case
from cutline_streams.desk.feed import Feed
from cutline_streams.kafka.publisher import Publisher

_DONE = {"upheld": "upheld this case", "overturned": "overturned this case"}


class Conflict(Exception):
    """The case is not as the moderator saw it. The message says what happened."""


class Reviewer:
    def __init__(self, feed: Feed, publisher: Publisher, topic: str) -> None:
        self._feed = feed
        self._publisher = publisher
        self._topic = topic
        self._deciding = asyncio.Lock()

    async def decide(
        self,
        case: Case,
        decision: ReviewDecision,
        moderator: str,
        reason: str | None,
        seen: int,
        verdict_id: str | None = None,
    ) -> None:
        """Returns once the broker has the review.

        The moderator saw `seen` reviews of the case, and its alert `verdict_id`. The topic is read
        to its end first, so a decision at another desk or terminal counts too.
        """
        async with self._deciding:
            await self._feed.read_reviews()
            self._feed.board.settle()
            if len(case.history) != seen:
                raise Conflict(f"{_last_review(case)} while you had it open.")
            post_id, verdict_id = _subject(case, decision, verdict_id)
            review = Review(
                post_id=post_id,
                decision=decision,
                verdict_id=verdict_id,
                case_id=case.id,
                moderator=moderator,
                reason=reason or None,
            )
            await self.publish(review)
            with suppress(SetupError):  # The decision is made, and the board will catch up.
                await self._feed.read_reviews()
            self._feed.board.settle()
            if len(case.history) > seen + 1:
                raise Conflict(f"Two decisions came at the same moment. {_last_review(case)} last.")

    async def publish(self, review: Review) -> None:
        value = review.model_dump_json(exclude_none=True).encode()
        await self._publisher.publish(self._topic, review.post_id, value)


def _subject(
    case: Case, decision: ReviewDecision, verdict_id: str | None
) -> tuple[str, str | None]:
    """The post and alert that the review names. An undo names those of what it takes back."""
    if decision == "undone":
        if not case.decision:
            raise Conflict("This case has no decision to undo.")
        return case.decision.review.post_id, case.decision.review.verdict_id
    if case.decision:
        raise Conflict(f"{_last_review(case)} already. Undo that first.")
    # The same post may have been judged again since, under a new id.
    shown = case.alerts.get(verdict_id or "")
    alert = next((each for each in case.posts if not shown or each.post_id == shown.post_id), None)
    if alert is None:
        raise Conflict("The post was edited or erased while you had it open.")
    return alert.post_id, alert.id


def _last_review(case: Case) -> str:
    if not case.history:
        return "This case changed"
    review = case.history[-1].review
    return f"{review.moderator or 'Someone'} {_DONE.get(review.decision, 'reopened this case')}"
