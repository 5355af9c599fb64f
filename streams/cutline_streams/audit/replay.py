"""Runs recorded posts through a pipeline again. It publishes nothing and joins no group."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from confluent_kafka import Message

from cutline_models.errors import BadInput
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.post import Post
from cutline_schemas.replay_result import ReplayResult
from cutline_schemas.verdict import Source, Verdict
from cutline_streams.audit.comparison import compare
from cutline_streams.audit.plan import Plan
from cutline_streams.audit.records import Records
from cutline_streams.formats.inputs import Input
from cutline_streams.kafka.reader import TopicReader, source_of
from cutline_streams.kafka.settings import KafkaSettings
from cutline_streams.pipeline.memory import Memory
from cutline_streams.pipeline.runner import Runner

CLOCK_SKEW = timedelta(hours=1)
"""How far a post's time may lie ahead of its verdict's. Kafka 4 refuses more by default."""


async def replay(
    runner: Runner, settings: KafkaSettings, plan: Plan
) -> AsyncIterator[ReplayResult]:
    """One result for each post of the plan, each partition's in the order of its offsets."""

    async def again(event: Input) -> ReplayResult | None:
        assert event.source
        wanted = plan.selection.post_ids
        if wanted and await _post_id(runner, event) not in wanted:
            return None
        recorded = records.get(event.source)
        hashes = (
            [photo.sha256 for photo in recorded.post.images]
            if isinstance(recorded, Verdict)
            else []
        )
        try:
            post = await runner.format.read(event)
            if not isinstance(post, Post):
                return None
            post_id, replayed = post.id, await runner.outcome(post, event, hashes)
        except BadInput as error:
            replayed = event.dead_letter(error)
        if isinstance(replayed, str):
            return _erased(post_id, event.source, "the post has been erased")
        if isinstance(replayed, DeadLetter):
            replayed.original = None  # It is still on the topic.
        elif isinstance(recorded, Verdict) and await _rests_on_erased(recorded, runner.memory):
            return _erased(
                post_id, event.source, "the earlier use that it rests on has been erased"
            )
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
        async for result in runner.load.in_order(_posts(settings, plan), again):
            if result:
                yield result


async def _rests_on_erased(recorded: Verdict, memory: Memory) -> bool:
    """It also takes out of the recorded verdict the earlier uses that the memory no longer has."""
    if not (recorded.earlier_uses and memory.is_lasting):
        return False
    kept = await memory.still_has([use.post_id for use in recorded.earlier_uses])
    quoted = any(item.kind == "earlier_use" for item in recorded.evidence)
    lost = quoted and recorded.earlier_uses[0].post_id not in kept
    recorded.earlier_uses = [use for use in recorded.earlier_uses if use.post_id in kept]
    return lost


def _erased(post_id: str, source: Source, why: str) -> ReplayResult:
    return ReplayResult(
        status="erased", post_id=post_id, source=source, changes=[why], recorded=None, replayed=None
    )


async def _post_id(runner: Runner, event: Input) -> str | None:
    with suppress(BadInput):
        fields = await runner.format.fields(event)
        return str(fields.get("id")) if isinstance(fields, dict) else None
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
            yield Input(value, source_of(message), time_ms=message.timestamp()[1])


def _time(message: Message) -> datetime:
    return datetime.fromtimestamp(message.timestamp()[1] / 1000, UTC)
