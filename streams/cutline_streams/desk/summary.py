"""What a report counts, and which cases it shows."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from pydantic import TypeAdapter, ValidationError

from cutline_models.errors import BadInput, SetupError
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.post import encodable
from cutline_schemas.replay_result import ReplayResult
from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Pipeline, Verdict
from cutline_streams.desk.cases import Case
from cutline_streams.desk.erasures import BATCH, Erasures
from cutline_streams.desk.feed import Feed
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.posts import PostFormat
from cutline_streams.kafka.reader import TopicReader, source_of
from cutline_streams.worker.settings import WorkerSettings

Event = ReplayResult | Verdict | DeadLetter | Retraction
_EVENT: TypeAdapter[Event] = TypeAdapter(Event)
KINDS = ("out_of_context", "dead_letter", "inconclusive", "consistent", "retracted")
MOST_REPOSTS = 100
LONGEST_LINE = 600


@dataclass
class Entry:
    """One card of a report."""

    outcome: Verdict | DeadLetter
    replay: ReplayResult | None = None
    case: Case | None = None
    """For an accusation that is not a replay's: its reposts and reviews."""
    caption: str = ""
    """For a dead letter: its post's text, or else the start of its line."""

    @property
    def verdict(self) -> Verdict | None:
        return self.outcome if isinstance(self.outcome, Verdict) else None

    @property
    def kind(self) -> str:
        if self.case:
            return _kind(self.case)
        return self.verdict.verdict if self.verdict else "dead_letter"

    @property
    def reposts(self) -> list[Verdict | None]:
        """The latest first."""
        return [a.verdict for a in self.case.latest_posts(MOST_REPOSTS)] if self.case else []

    def rank(self) -> tuple[bool, int, float]:
        """What most needs a person's eye sorts first."""
        settled = self.replay is not None and self.replay.status == "same"
        weight = self.case.rank if self.case else (self.verdict and self.verdict.score) or 0
        return settled, KINDS.index(self.kind), -weight


@dataclass
class Summary:
    """It shows `limit` cases and as many dead letters, so that neither can hide the other."""

    limit: int
    kinds: Counter[str] = field(default_factory=Counter)
    """Of posts."""
    statuses: Counter[str] = field(default_factory=Counter)
    cards: int = 0
    """How many there would be without the limit."""
    left_out: int = 0
    """Posts that have been erased, or whose accused words are gone."""
    pipelines: dict[str, Pipeline] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)

    def offer(self, entries: list[Entry]) -> None:
        every = sorted(self.entries + entries, key=Entry.rank)
        groups = [e for e in every if e.verdict], [e for e in every if not e.verdict]
        self.entries = sorted((e for group in groups for e in group[: self.limit]), key=Entry.rank)
        for verdict in filter(None, (entry.verdict for entry in entries)):
            self.pipelines[verdict.pipeline.fingerprint] = verdict.pipeline


async def summarise(
    events: Iterator[Input], settings: WorkerSettings, erasures: Erasures, limit: int
) -> Summary:
    """Count every event of a file, a redelivered verdict once, and keep those that matter most."""
    summary, seen, posts = Summary(limit), set(), PostFormat(settings)
    while batch := [_event(each) for each in islice(events, BATCH)]:
        entries = []
        for event in batch:
            if isinstance(event, Retraction):
                erasures.retract(event, math.inf)
            elif isinstance(event, Verdict) and event.verdict == "out_of_context":
                erasures.add(event, event.decided_at.timestamp())
            elif not isinstance(event, Verdict):
                entries.append(_entry(event))
            elif event.id not in seen:
                seen.add(event.id)
                entries.append(Entry(event))
        kept = await _not_erased(filter(None, entries), erasures, posts)
        summary.left_out += len(entries) - len(kept)
        summary.cards += len(kept)
        summary.kinds.update(entry.kind for entry in kept)
        summary.statuses.update(entry.replay.status for entry in kept if entry.replay)
        summary.offer(kept)
    await erasures.catch_up(None)
    return _with_cases(summary, erasures)


async def read_alerts(
    settings: WorkerSettings, erasures: Erasures, since: datetime | None, limit: int
) -> Summary:
    if settings.shadow:
        with TopicReader(settings, settings.findings_topic) as reader:
            start, end = reader.bounds()
            messages = reader.read(reader.at(since, end) if since else start, end)
            events = (Input(reader.json(message), source_of(message)) for message in messages)
            return await summarise(events, settings, erasures, limit)
    async with Feed(settings, erasures, since) as feed:
        await feed.catch_up(None)
    return _with_cases(Summary(limit), erasures)


def _with_cases(summary: Summary, erasures: Erasures) -> Summary:
    cases = [case for case in erasures.board.cases() if case.posts]
    for case in cases:
        summary.kinds[_kind(case)] += len(case.posts)
    summary.cards += len(cases)
    every = {alert.post_id for alert in erasures.board.alerts.values()}
    summary.left_out += len(every - {alert.post_id for case in cases for alert in case.posts})
    first = heapq.nsmallest(summary.limit, cases, lambda c: (_kind(c) == "retracted", -c.rank))
    summary.offer([Entry(lead, case=case) for case in first if (lead := case.posts[0].verdict)])
    return summary


def _kind(case: Case) -> str:
    stands = case.state != "overturned" and case.posts[0].fate == "stands"
    return "out_of_context" if stands else "retracted"


async def _not_erased(
    entries: Iterable[Entry], erasures: Erasures, posts: PostFormat
) -> list[Entry]:
    entries = list(entries)
    redacted = iter(await erasures.redacted([e.verdict for e in entries if e.verdict]))
    kept = []
    for entry in entries:
        if isinstance(entry.outcome, DeadLetter):
            if not await erasures.is_erased(entry.outcome):
                entry.caption = await _caption(entry.outcome, posts)
                entry.outcome.original = None
                kept.append(entry)
        elif verdict := next(redacted):
            entry.outcome = verdict
            kept.append(entry)
    return kept


async def _caption(letter: DeadLetter, posts: PostFormat) -> str:
    with suppress(BadInput):
        fields = await posts.fields(Input(letter.original or b""))
        if not isinstance(fields, dict) or fields.get("public") is False:
            return ""
        if isinstance(text := fields.get("text"), str):
            return str(encodable(text[: 4 * LONGEST_LINE]))
    return (letter.original or b"")[:LONGEST_LINE].decode(errors="replace")


def _event(event: Input) -> Event:
    try:
        return _EVENT.validate_json(event.value)
    except ValidationError:
        where = f"Line {event.line}" if event.line else f"The record at {event.source}"
        raise SetupError(f"{where} is not a verdict, a dead letter or a replay's result") from None


def _entry(event: DeadLetter | ReplayResult) -> Entry | None:
    """None for a post that a replay found erased."""
    if isinstance(event, DeadLetter):
        return Entry(event)
    if event.replayed is None:
        return None
    # Where the photo is gone, what was recorded is the only evidence left.
    lost = isinstance(event.replayed, DeadLetter) and isinstance(event.recorded, Verdict)
    return Entry(event.recorded if lost and event.recorded else event.replayed, event)
