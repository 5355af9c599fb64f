"""Every case, as it follows from the alerts, retractions and reviews in any order of arrival.

The board lives in RAM alone, so no file can keep the words of an erased post.
"""

import heapq
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from operator import attrgetter
from typing import Any, Literal

from pydantic import BaseModel, Field

from cutline_schemas.review import Retraction, Review
from cutline_schemas.verdict import Verdict
from cutline_streams.desk.cases import Alert, Case, Decision, Fate, Position, place_of
from cutline_streams.desk.search import terms

_WORDLESS: tuple[Fate, ...] = "erased", "edited"
_CLEARED: tuple[Fate, ...] = "overturned", "disproved"
_ORDERS: dict[str, Callable[[Case], Any]] = {
    "priority": attrgetter("rank"),
    "newest": attrgetter("latest"),
    "posts": lambda case: len(case.posts),
}


class Query(BaseModel):
    """Which cases to list. Decided ones always come newest first."""

    view: Literal["open", "decided"] = "open"
    order: Literal["priority", "newest", "posts"] = "priority"
    search: str = Field("", max_length=4000)
    basis: str = ""
    language: str = ""


class Board:
    def __init__(self) -> None:
        self.alerts: dict[str, Alert] = {}
        self.deleted: dict[str, float] = {}
        """When each post's deletion was published."""
        self.clock = time.time_ns() // 1000
        """Counts changes. It starts at the time, so that no stamp comes again after a restart."""
        self._cases: dict[str, Case] = {}
        self._views: dict[str, dict[str, Case]] = {"open": {}, "decided": {}}
        self._changed: dict[Case, None] = {}
        self._by_post: dict[str, list[Alert]] = {}
        self._retractions: dict[str, dict[Fate, float]] = {}
        self._reviews: dict[str, list[Decision]] = {}
        """By post."""
        self._naming: dict[str, list[Decision]] = {}
        """By the case that they name."""

    def add(self, verdict: Verdict, at: float, position: Position = (0, 0)) -> Alert:
        """`at` is when the alert was published, and `position` where."""
        alert, source = self.alerts.get(verdict.id), place_of(verdict.source)
        if alert is None:
            is_first = verdict.case_id not in self._cases
            case = self._cases.setdefault(verdict.case_id, Case(verdict.case_id))
            alert = Alert(verdict, case, at, position)
            self.alerts[alert.id] = case.alerts[alert.id] = alert
            self._by_post.setdefault(alert.post_id, []).append(alert)
            for decision in self._naming.get(case.id, ()) if is_first else ():
                self._link(decision)
        elif source and alert.source and source > alert.source:
            alert.at, alert.source, alert.position, alert.renewed = at, source, position, True
            alert.keep(verdict)
        self._follow(alert.post_id)
        return alert

    def retract(self, retraction: Retraction, at: float) -> None:
        fate: Fate = "erased" if retraction.cause == "deleted" else retraction.cause
        if retraction.overturned_by == "evidence":
            fate = "disproved"
        if fate == "erased":
            self.deleted[retraction.post_id] = at
        self._retractions.setdefault(retraction.verdict_id, {})[fate] = at
        self._follow(retraction.post_id)

    def review(self, review: Review, at: float, position: Position) -> None:
        """One post's reviews count in the order of the topic, whatever their clocks say."""
        before = self._reviews.setdefault(review.post_id, [])
        if not any((each.position, each.review) == (position, review) for each in before):
            before.append(Decision(review, max(at, before[-1].at) if before else at, position))
            self._naming.setdefault(review.case_id or "", []).append(before[-1])
            self._link(before[-1])

    def redact(self, alert: Alert, verdict: Verdict | None) -> None:
        """Replace an alert's words with what is left of them. None erases its post."""
        if alert.has_words:
            alert.keep(verdict)
            self._changed[alert.case] = None

    def expire(self, first: Mapping[int, int]) -> None:
        """Drop the alerts that their topic no longer has, given its first offsets."""
        alerts = self.alerts.values()
        for alert in [a for a in alerts if a.position[1] < first.get(a.position[0], 0)]:
            del self.alerts[alert.id], alert.case.alerts[alert.id]
            self._retractions.pop(alert.id, None)
            self._changed[alert.case] = None
            self._by_post[alert.post_id].remove(alert)
            if not self._by_post[alert.post_id]:
                del self._by_post[alert.post_id]

    def settle(self) -> None:
        """Bring the cases that have changed up to date. Each way of reading does this first."""
        while self._changed:
            case, _ = self._changed.popitem()
            self.clock += 1
            for view in self._views.values():
                view.pop(case.id, None)
            if not case.alerts:
                self._cases.pop(case.id, None)
                case.posts, case.words = [], ""
                continue
            case.settle(self.clock)
            if case.view:
                self._views[case.view][case.id] = case

    def case(self, case_id: str) -> Case | None:
        self.settle()
        return self._cases.get(case_id)

    def cases(self, view: str | None = None) -> Collection[Case]:
        self.settle()
        return (self._views[view] if view else self._cases).values()

    def named(self, name: str) -> list[Case]:
        """The cases that a post's id, an alert's id or the start of a case's id may mean."""
        self.settle()
        if alerts := self._by_post.get(name):
            return [_newest(alerts).case]
        if alert := self.alerts.get(name):
            return [alert.case]
        return [case for case in self._cases.values() if len(name) > 3 and case.id.startswith(name)]

    def matching(self, query: Query, among: Iterable[Case] | None = None) -> list[Case]:
        found = list(self.cases(query.view) if among is None else among)
        if query.basis:
            found = [case for case in found if case.facets.basis == query.basis]
        if query.language:
            found = [case for case in found if case.facets.language == query.language]
        for term in terms(query.search):
            found = [case for case in found if term in case.words]
        return found

    def _follow(self, post_id: str) -> None:
        """Work out what has become of a post's alerts, and which case each review is on."""
        alerts = self._by_post.get(post_id)
        if not alerts:
            return
        newest = _newest(alerts)
        for alert in alerts:
            alert.fate = self._fate(alert, newest)
            if alert.fate in _WORDLESS:
                alert.keep(None)
            self._changed[alert.case] = None
        for decision in self._reviews.get(post_id, ()):
            self._link(decision)

    def _link(self, decision: Decision) -> None:
        case = self._subject(decision)
        if case is not decision.case:
            if decision.case:
                decision.case.history.remove(decision)
                self._changed[decision.case] = None
            if case:
                case.history.append(decision)
                self._changed[case] = None
            decision.case = case

    def _subject(self, decision: Decision) -> Case | None:
        """The case of the alert that a review names, or the case, or its post's latest then."""
        review = decision.review
        alerts = self._by_post.get(review.post_id, [])
        if named := [alert for alert in alerts if alert.id == review.verdict_id]:
            return named[0].case
        if review.case_id:
            return self._cases.get(review.case_id)
        if known := [alert for alert in alerts if alert.at <= decision.at]:
            return None if review.verdict_id else _newest(known).case
        # To uphold a post that had no alert raises one.
        return alerts[0].case if alerts else None

    def _fate(self, alert: Alert, newest: Alert) -> Fate:
        if self.deleted.get(alert.post_id, -1) >= alert.at:
            return "erased"
        if alert is not newest and alert.source:
            return "edited"
        retracted = self._retractions.get(alert.id, {})
        for fate in _WORDLESS:
            if fate in retracted and not (alert.renewed and alert.at > retracted[fate]):
                return fate
        return next((fate for fate in _CLEARED if fate in retracted), "stands")


def best(cases: Iterable[Case], query: Query, count: int) -> list[Case]:
    return heapq.nlargest(count, cases, _ORDERS[query.order if query.view == "open" else "newest"])


def _newest(alerts: list[Alert]) -> Alert:
    """By the post's own order where its records share a partition, and otherwise by time."""
    if len({alert.source and alert.source[0] for alert in alerts}) > 1:
        return max(alerts, key=attrgetter("at"))
    return max(alerts, key=lambda alert: (alert.source or (0, 0), alert.at))
