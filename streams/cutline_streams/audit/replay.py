"""Runs recorded posts through a pipeline again. It publishes nothing and joins no group."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from cutline_models.errors import BadInput
from cutline_models.memory import visibility
from cutline_models.memory.history import GONE
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.post import Post
from cutline_schemas.replay_result import ReplayResult
from cutline_schemas.verdict import Verdict
from cutline_streams.audit.comparison import compare
from cutline_streams.audit.plan import Plan
from cutline_streams.audit.records import Records
from cutline_streams.audit.redaction import rests_on, without
from cutline_streams.formats.inputs import Input, record_time_ms
from cutline_streams.kafka.reader import TopicReader
from cutline_streams.kafka.settings import KafkaSettings
from cutline_streams.pipeline.origin import stamp_of
from cutline_streams.pipeline.runner import Runner

CLOCK_SKEW = timedelta(hours=1)
"""How far a post's time may lie ahead of its verdict's. Kafka 4 refuses more by default."""
_POST_ERASED = "the post has been erased or made private"
_USE_ERASED = "the earlier use that it rests on has been erased"


async def replay(
    runner: Runner, settings: KafkaSettings, plan: Plan
) -> AsyncIterator[list[ReplayResult]]:
    """The results of each post of the plan, each partition's in the order of its offsets.

    A post has one result, and one more for each verdict that late evidence caused.
    """
    with Records() as records:
        await asyncio.to_thread(lambda: records.load(settings, plan, _earliest(settings, plan)))
        again = partial(_again, runner, records, plan.selection.post_ids)
        async for results in runner.load.in_order(_posts(settings, plan), again):
            yield results


async def _again(
    runner: Runner, records: Records, wanted: set[str], event: Input
) -> list[ReplayResult]:
    assert event.source
    if wanted and await _post_id(runner, event) not in wanted:
        return []
    try:
        post = await runner.format.read(event)
    except BadInput as error:
        recorded = records.rounds(event.source, None).get(0)
        return [_result(event, recorded, event.dead_letter(error))]
    if not isinstance(post, Post):
        return []
    rounds, stamp = records.rounds(event.source, post.id), stamp_of(event)
    fate = (await runner.memory.enter(post, stamp)).fate
    if fate in GONE:
        return [_erased(post.id, event, _POST_ERASED)]
    if stamp.redriven and fate == "replaced" and not rounds:
        return []  # The worker passed it over too.
    return [await _round(runner, post, event, at, rounds.get(at)) for at in sorted({0, *rounds})]


async def _round(
    runner: Runner, post: Post, event: Input, round_: int, recorded: Verdict | DeadLetter | None
) -> ReplayResult:
    hashes = []
    if isinstance(recorded, Verdict):
        hashes = [photo.sha256 for photo in recorded.post.images]
        recorded.post.public = post.public  # The first release did not record it.
        if store := runner.memory.lasting:
            gone = await store.run(visibility.gone_uses, recorded, True)
            if gone is None or rests_on(recorded, gone):
                return _erased(post.id, event, _POST_ERASED if gone is None else _USE_ERASED)
            recorded = without(recorded, gone)
    try:
        judged = await runner.judged(post, event, hashes, round_)
    except BadInput as error:
        return _result(event, recorded, event.dead_letter(error, post.id))
    return (
        _result(event, recorded, judged.verdict)
        if judged
        else _erased(post.id, event, _POST_ERASED)
    )


def _result(
    event: Input, recorded: Verdict | DeadLetter | None, replayed: Verdict | DeadLetter
) -> ReplayResult:
    if isinstance(replayed, DeadLetter):
        replayed.original = None  # It is still on the topic.
    status, changes = compare(recorded, replayed)
    assert event.source
    return ReplayResult(
        status=status,
        post_id=replayed.post_id,
        source=event.source,
        changes=changes,
        recorded=recorded,
        replayed=replayed,
    )


def _erased(post_id: str, event: Input, why: str) -> ReplayResult:
    assert event.source
    return ReplayResult(
        status="erased",
        post_id=post_id,
        source=event.source,
        changes=[why],
        recorded=None,
        replayed=None,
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
        stamps = [record_time_ms(first.timestamp()[1]) for first in firsts if first is not None]
    return min([*map(_time, stamps), datetime.now(UTC)]) - CLOCK_SKEW


def _posts(settings: KafkaSettings, plan: Plan) -> Iterator[Input]:
    """A record with no time is in every range of times that its offset is in."""
    since, until = plan.selection.since, plan.selection.until
    with TopicReader(settings, plan.topic) as reader:
        for message in reader.read(plan.start, plan.end):
            event = reader.input(message)
            time = _time(event.time_ms)
            outside = event.time and ((since and time < since) or (until and time >= until))
            if message.value() is not None and not outside:
                yield event


def _time(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)
