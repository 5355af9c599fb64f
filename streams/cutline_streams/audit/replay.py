"""Runs recorded posts through a pipeline again. It publishes nothing and joins no group."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from confluent_kafka import Message

from cutline_models.errors import BadInput
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.replay_result import ReplayResult
from cutline_schemas.verdict import Verdict
from cutline_streams.audit.comparison import compare
from cutline_streams.audit.plan import Plan
from cutline_streams.audit.records import Records
from cutline_streams.inputs import Input
from cutline_streams.pipeline import Pipeline
from cutline_streams.reader import TopicReader, source_of
from cutline_streams.settings import KafkaSettings

CLOCK_SKEW = timedelta(hours=1)
"""How far a post's time may lie ahead of its verdict's. Kafka 4 refuses more by default."""


async def replay(
    pipeline: Pipeline, settings: KafkaSettings, plan: Plan
) -> AsyncIterator[ReplayResult]:
    """One result for each post of the plan, each partition's in the order of its offsets."""

    async def again(event: Input) -> ReplayResult | None:
        assert event.source
        wanted = plan.selection.post_ids
        if wanted and await _post_id(pipeline, event) not in wanted:
            return None
        recorded = records.get(event.source)
        hashes = (
            [photo.sha256 for photo in recorded.post.images]
            if isinstance(recorded, Verdict)
            else []
        )
        replayed = await pipeline.judge(event, hashes)
        if isinstance(replayed, str):
            return None
        if isinstance(replayed, DeadLetter):
            replayed.original = None  # It is still on the topic.
        status, changes = compare(recorded, replayed)
        return ReplayResult(
            status=status,
            post_id=replayed.post_id,
            source=event.source,
            changes=changes,
            recorded=recorded,
            replayed=replayed,
        )

    with Records() as records:
        await asyncio.to_thread(lambda: records.load(settings, plan, _earliest(settings, plan)))
        async for result in pipeline.load.in_order(_posts(settings, plan), again):
            if result:
                yield result


async def _post_id(pipeline: Pipeline, event: Input) -> str | None:
    with suppress(BadInput):
        fields = await pipeline.format.fields(event)
        return None if isinstance(fields, str) else str(fields.get("id"))
    return None


def _earliest(settings: KafkaSettings, plan: Plan) -> datetime:
    """A time before which none of the plan's posts can have been judged."""
    with TopicReader(settings, plan.topic) as reader:
        firsts = (next(reader.read({p: start}, plan.end), None) for p, start in plan.start.items())
        times = [_time(first) for first in firsts if first is not None]
    return min([*times, datetime.now(UTC)]) - CLOCK_SKEW


def _posts(settings: KafkaSettings, plan: Plan) -> Iterator[Input]:
    since, until = plan.selection.since, plan.selection.until
    with TopicReader(settings, plan.topic) as reader:
        for message in reader.read(plan.start, plan.end):
            time, value = _time(message), message.value()
            if value is None or (since and time < since) or (until and time >= until):
                continue
            yield Input(value, source_of(message))


def _time(message: Message) -> datetime:
    return datetime.fromtimestamp(message.timestamp()[1] / 1000, UTC)
