"""What a report counts, and which cases it shows."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeGuard

from pydantic import TypeAdapter, ValidationError

from cutline_models.errors import SetupError
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.replay_result import ReplayResult
from cutline_schemas.review import Retraction, RetractionCause
from cutline_schemas.verdict import Pipeline, Verdict
from cutline_streams.formats.inputs import Input
from cutline_streams.kafka.client import existing_topics
from cutline_streams.kafka.reader import TopicReader, source_of
from cutline_streams.kafka.settings import KafkaSettings

_EVENT: TypeAdapter[ReplayResult | Verdict | DeadLetter] = TypeAdapter(
    ReplayResult | Verdict | DeadLetter
)
KINDS = ("out_of_context", "dead_letter", "inconclusive", "consistent")


@dataclass
class Entry:
    outcome: Verdict | DeadLetter
    replay: ReplayResult | None = None
    photos: list[str | None] = field(default_factory=list)
    """Data URLs of thumbnails. None for a photo that is gone or has changed."""

    @property
    def verdict(self) -> Verdict | None:
        return self.outcome if isinstance(self.outcome, Verdict) else None

    @property
    def kind(self) -> str:
        return self.verdict.verdict if self.verdict else "dead_letter"

    def rank(self) -> tuple[bool, int, float]:
        """What most needs a person's eye sorts first."""
        settled = self.replay is not None and self.replay.status == "same"
        return settled, KINDS.index(self.kind), -((self.verdict and self.verdict.score) or 0)


@dataclass
class Summary:
    kinds: Counter[str] = field(default_factory=Counter)
    statuses: Counter[str] = field(default_factory=Counter)
    reposts: Counter[str] = field(default_factory=Counter)
    """Posts by their `case_id`."""
    pipelines: dict[str, Pipeline] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    retracted: Mapping[str, RetractionCause] = field(default_factory=dict)
    """By the alert's id."""


def summarise(
    events: Iterable[Input], limit: int, retracted: Mapping[str, RetractionCause]
) -> Summary:
    """Count every event, a redelivered verdict once, and keep the `limit` that matter most."""
    summary = Summary(retracted=retracted)
    seen: set[str] = set()

    def is_new(entry: Entry | None) -> TypeGuard[Entry]:
        if entry is None or (entry.verdict and retracted.get(entry.verdict.id) == "deleted"):
            summary.statuses["erased"] += 1
            return False
        if verdict := entry.verdict:
            if verdict.id in seen and not entry.replay:
                return False
            seen.add(verdict.id)
            summary.reposts[verdict.case_id] += 1
            summary.pipelines[verdict.pipeline.fingerprint] = verdict.pipeline
        summary.kinds[entry.kind] += 1
        if entry.replay:
            summary.statuses[entry.replay.status] += 1
        return True

    summary.entries = heapq.nsmallest(limit, filter(is_new, map(_entry, events)), key=Entry.rank)
    return summary


def read_alerts(settings: KafkaSettings, since: datetime | None, limit: int) -> Summary:
    retracted = {}
    if settings.retractions_topic in set(settings.topics) & set(existing_topics(settings)):
        with TopicReader(settings, settings.retractions_topic) as reader:
            events = (event for _, event in reader.outcomes(*reader.bounds()))
            retracted = {e.verdict_id: e.cause for e in events if isinstance(e, Retraction)}
    with TopicReader(settings, settings.findings_topic) as reader:
        start, end = reader.bounds()
        messages = reader.read(reader.at(since, end) if since else start, end)
        return summarise((Input(reader.json(m), source_of(m)) for m in messages), limit, retracted)


def _entry(event: Input) -> Entry | None:
    """None for a post that has been erased."""
    try:
        read = _EVENT.validate_json(event.value)
    except ValidationError:
        where = f"Line {event.line}" if event.line else f"The record at {event.source}"
        raise SetupError(f"{where} is not a verdict, a dead letter or a replay's result") from None
    if not isinstance(read, ReplayResult):
        return Entry(read)
    if read.replayed is None:
        return None
    # Where the photo is gone, what was recorded is the only evidence left.
    lost = isinstance(read.replayed, DeadLetter) and isinstance(read.recorded, Verdict)
    return Entry(read.recorded if lost and read.recorded else read.replayed, read)
