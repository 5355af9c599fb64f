"""A case, its alerts and its reviews, in the compact form in which the desk keeps them."""

import math
import zlib
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from cutline_schemas.review import Review
from cutline_schemas.verdict import EarlierUse, Evidence, Source, Verdict
from cutline_streams.desk.search import searchable, words_of

State = Literal["open", "upheld", "overturned", "withdrawn"]
"""A withdrawn case has no decision, and none of its alerts stands."""
Fate = Literal["stands", "overturned", "disproved", "edited", "erased"]
"""An alert is overturned by a moderator, and disproved by what the memory learned later."""
Position = tuple[int, int]
"""A record's partition and offset."""


class Facets(NamedTuple):
    """What the queue filters by, and the overturn rate is split by. They outlast an erasure."""

    basis: str
    source: str
    language: str
    words: str


class Alert:
    """One alert. Its verdict is kept compressed, and only while its words may be shown."""

    __slots__ = (
        *("_packed", "at", "case", "facets", "fate", "id", "position", "post_id", "posted"),
        *("priority", "renewed", "source", "words"),
    )

    def __init__(self, verdict: Verdict, case: "Case", at: float, position: Position) -> None:
        self.id, self.post_id, self.case = verdict.id, verdict.post_id, case
        self.at, self.position = at, position
        self.source = place_of(verdict.source)
        self.renewed = False
        """Whether it came again because its author edited the same words back in."""
        self.fate: Fate = "stands"
        created = verdict.post.created_at
        self.posted = min(at, created.timestamp()) if created else at
        self.priority = priority_of(verdict)
        self.facets = facets_of(verdict)
        self.keep(verdict)

    def keep(self, verdict: Verdict | None) -> None:
        """Replace its words, or with None forget them."""
        self.words = words_of(verdict) if verdict else ""
        self._packed = zlib.compress(verdict.model_dump_json().encode(), 1) if verdict else b""

    @property
    def has_words(self) -> bool:
        return bool(self._packed)

    @property
    def verdict(self) -> Verdict | None:
        return Verdict.model_validate_json(zlib.decompress(self._packed)) if self._packed else None


@dataclass(slots=True, eq=False)
class Decision:
    """A record of the reviews topic."""

    review: Review
    at: float
    position: Position
    case: "Case | None" = None


@dataclass(slots=True, eq=False)
class Case:
    """The alerts that share a `case_id`. `settle` derives the fields after `history`."""

    id: str
    alerts: dict[str, Alert] = field(default_factory=dict)
    history: list[Decision] = field(default_factory=list)
    posts: list[Alert] = field(default_factory=list)
    """The alerts to show, oldest first: those that stand, or else those that were overturned."""
    state: State = "withdrawn"
    facets: Facets = field(init=False)
    rank: float = 0
    latest: float = 0
    """When it was decided, or else when its last alert came."""
    words: str = ""
    stamp: int = 0
    """The board's clock at its last change."""
    opened: int = 0
    """The board's clock when it last joined the queue."""

    @property
    def decision(self) -> Decision | None:
        return self.history[-1] if self.state in ("upheld", "overturned") else None

    @property
    def view(self) -> str | None:
        """The list that it is on."""
        return "open" if self.state == "open" else "decided" if self.decision else None

    def latest_posts(self, count: int) -> list[Alert]:
        return self.posts[: -count - 1 : -1]

    def settle(self, stamp: int) -> None:
        self.history.sort(key=lambda each: (each.at, each.position))
        shown = [alert for alert in self.alerts.values() if alert.has_words]
        standing = [alert for alert in shown if alert.fate == "stands"]
        last = self.history[-1] if self.history else None
        newest = max((alert.at for alert in standing), default=0)
        state: State = "open" if standing else "withdrawn"
        # An alert that stands although it came after an overturn needs a person again.
        if last and last.review.decision == "upheld":
            state = "upheld"
        elif last and last.review.decision == "overturned" and newest <= last.at:
            state = "overturned"
        if state == "open" and self.state != "open":
            self.opened = stamp
        self.state, self.stamp = state, stamp
        self.posts = shown if state == "overturned" else standing or shown
        self.posts.sort(key=lambda alert: (alert.posted, alert.post_id))
        self.latest = last.at if last and self.decision else newest
        self.rank = max((a.priority for a in standing), default=0) * math.log2(1 + len(standing))
        reviewed = self.alerts.get(last.review.verdict_id or "") if last else None
        self.facets = (reviewed or next(iter(self.posts or self.alerts.values()))).facets
        reviews = (each.review for each in self.history)
        notes = searchable(t for r in reviews for t in (r.moderator, r.reason)) if last else ""
        self.words = "\n".join(filter(None, [*(alert.words for alert in self.posts), notes]))


def place_of(source: Source | None) -> Position | None:
    return (source.partition, source.offset) if source else None


def priority_of(verdict: Verdict) -> float:
    """An alert of release 0.1 has none. Its score stands in, halved if it rests on pixels."""
    if verdict.priority is not None:
        return verdict.priority
    return (verdict.score or 0) * (0.5 if verdict.basis == "pixels" else 1)


def main_evidence(verdict: Verdict) -> Evidence | None:
    """The item that the explanation is about."""
    on_pixels = verdict.basis == "pixels"
    fitting = (item for item in verdict.evidence if (item.kind != "earlier_use") == on_pixels)
    return next(fitting, verdict.evidence[0] if verdict.evidence else None)


def cited_use(verdict: Verdict) -> EarlierUse | None:
    """The earlier use that an alert rests on."""
    return next(iter(verdict.earlier_uses), None) if verdict.basis != "pixels" else None


def facets_of(verdict: Verdict) -> Facets:
    use, item = cited_use(verdict), main_evidence(verdict)
    source = "No earlier use"
    if use:
        unnamed = {"archive": "Archive", "post": "Earlier post"}.get(use.standing, "Reviewed case")
        source = use.publisher or unnamed
    language = (verdict.language or "und").partition("-")[0].lower()
    return Facets(verdict.basis or "pixels", source, language, item.source if item else "text")
