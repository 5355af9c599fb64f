"""Which records a replay covers. The end is fixed at the start, and kept for a resumed run."""

from collections import Counter
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cutline_models.errors import SetupError
from cutline_schemas.replay_result import ReplayResult
from cutline_schemas.verdict import Pipeline
from cutline_streams.kafka.reader import Offsets, TopicReader


class Selection(BaseModel):
    """What the auditor asked for. All the conditions that are given must hold."""

    since: datetime | None = None
    until: datetime | None = None
    offsets: dict[int, tuple[int, int | None]] = {}
    """By partition: the first offset, and the one after the last."""
    post_ids: set[str] = set()


class Plan(BaseModel):
    selection: Selection
    topic: str
    fingerprint: str
    start: Offsets
    end: Offsets
    gaps: list[str]
    """What was asked for and can no longer be read."""
    rules: str | None = None
    """Of the Cutline that began it. A later one cannot run that pipeline, and may go on."""


def make_plan(reader: TopicReader, selection: Selection, pipeline: Pipeline) -> Plan:
    if unknown := set(selection.offsets) - set(reader.partitions):
        raise SetupError(f"Topic {reader.topic} has no partition {min(unknown)}")
    oldest, newest = reader.bounds()
    since = reader.at(selection.since, newest) if selection.since else oldest
    start, end, gaps = {}, {}, []
    for partition in selection.offsets or reader.partitions:
        first, stop = selection.offsets.get(partition, (0, None))
        start[partition] = max(first, since[partition], oldest[partition])
        # Times in a partition need not rise, so `until` is applied to each record instead.
        end[partition] = newest[partition] if stop is None else min(stop, newest[partition])
        if first < oldest[partition] and since[partition] == oldest[partition]:
            if selection.offsets:
                gaps.append(_eaten(partition, first, min(oldest[partition], end[partition])))
            elif selection.since or selection.until:
                gaps.append(f"{_eaten(partition, 0, oldest[partition])}, which may be in the range")
    return Plan(
        selection=selection,
        topic=reader.topic,
        fingerprint=pipeline.fingerprint,
        rules=pipeline.rules,
        start=start,
        end=end,
        gaps=gaps,
    )


def resume(plan: Plan, results: Path, reader: TopicReader) -> tuple[Plan, Counter[str], set[str]]:
    """What is left of the run that wrote `results`, with its statuses and post ids so far.

    The first run's plan lies beside the results.
    """
    kept = results.with_name(results.name + ".plan")
    if not results.exists() or not results.stat().st_size:
        kept.write_text(plan.model_dump_json())
        return plan, Counter(), set()
    try:
        first = Plan.model_validate_json(kept.read_bytes())
    except (OSError, ValidationError):
        raise SetupError(f"{results} exists and has no plan to resume; name another file") from None
    other_pipeline = first.fingerprint != plan.fingerprint and first.rules == plan.rules
    if other_pipeline or (first.selection, first.topic) != (plan.selection, plan.topic):
        raise SetupError(f"{results} is from another range or pipeline; name another file")
    statuses: Counter[str] = Counter()
    seen = set()
    with results.open("r+b") as file:
        whole = 0
        for line in file:
            if line.endswith(b"\n"):  # A line that a crash cut short is done again.
                result = ReplayResult.model_validate_json(line)
                first.start[result.source.partition] = result.source.offset + 1
                statuses[result.status] += 1
                seen |= {result.post_id or ""} & first.selection.post_ids
                whole += len(line)
        file.truncate(whole)
    for partition, oldest in reader.bounds()[0].items():
        if partition in first.start and first.start[partition] < min(oldest, first.end[partition]):
            first.gaps.append(_eaten(partition, first.start[partition], oldest))
            first.start[partition] = oldest
    return first, statuses, seen


def _eaten(partition: int, first: int, stop: int) -> str:
    return f"retention has removed offsets {first} to {stop - 1} of partition {partition}"
