"""Decides what one destination gets, and when: it folds reposts and remembers what went out.

Its entries in the progress topic are:
- `alert/ID`: the alert was sent, was retracted, or its post was gone.
- `fold/KEY`: how much of a case has gone out, and when.
- `notice/ID`: a notice that is on its way. It is written before the first attempt, so that a
  restart sends the same notice under the same id.
"""

import hashlib
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Verdict
from cutline_streams.backoff import delays
from cutline_streams.platforms.forward.destination import Destination, Notice, Receipt
from cutline_streams.platforms.forward.inbox import Inbox, Record
from cutline_streams.platforms.progress import Entry, Progress
from cutline_streams.platforms.settings import ForwardSettings

KEEP_SECONDS = 90 * 86_400
"""How long an alert is remembered. An older one is neither sent nor retracted."""
MOST_HELD = 10_000
_LONGEST_FOLD = 60
"""As a multiple of `--fold-seconds`."""


@dataclass
class Attempts:
    """A notice that the destination has not accepted yet."""

    notice: Notice
    fold: str
    retry_at: float = 0
    waits: Iterator[float] = field(default_factory=lambda: delays(300))


class Outbox:
    def __init__(
        self, destination: Destination, progress: Progress, settings: ForwardSettings
    ) -> None:
        self._destination = destination
        self._progress = progress
        self._fold_seconds = settings.fold_seconds
        self._takes_private = settings.include_private and destination.may_be_own
        # Both by the alert's id. A record stays here, uncommitted, until it is done with.
        self.alerts: dict[str, Record[Verdict]] = {}
        self.retractions: dict[str, Record[Retraction]] = {}
        self.open: dict[str, Attempts] = {}
        self._has_retried = False
        self._plan: Iterator[Entry] = iter(())

    def restore(self, alerts: Inbox[Verdict], retractions: Inbox[Retraction]) -> None:
        """Takes up the notices that an earlier run began. It blocks."""
        for key, entry in self._progress.entries.items():
            if not key.startswith("notice/"):
                continue
            ids, positions = entry["ids"], [(p, offset) for p, offset in entry["positions"]]
            if entry["retracts"]:
                found = {r.event.verdict_id: r for r in retractions.pick(positions)}
                ids = [each for each in ids if each in found and self._state(each) == "sent"]
                self.retractions |= {each: found[each] for each in ids}
            else:
                alerted = {r.event.id: r for r in alerts.pick(positions)}
                ids = [each for each in ids if each in alerted and not self._state(each)]
                self.alerts |= {each: alerted[each] for each in ids}
            if ids:
                self._begin(key.removeprefix("notice/"), {**entry, "ids": ids}, is_retry=True)

    def add_alerts(self, records: list[Record[Verdict]]) -> Counter[str]:
        """Gives the reasons of those that will not be sent."""
        self._plan = iter(())
        skipped: Counter[str] = Counter()
        for record in records:
            if reason := self._reason_to_skip(record.event):
                skipped[reason] += 1
            else:
                self.alerts[record.event.id] = record
        return skipped

    async def add_retractions(self, records: list[Record[Retraction]]) -> None:
        """One whose alert has not gone out is not sent either, and stops that alert for good."""
        on_their_way = {alert.id for each in self.open.values() for alert in each.notice.alerts}
        self._plan = iter(())
        stopped: dict[str, Entry | None] = {}
        for record in records:
            alert = record.event.verdict_id
            if alert in on_their_way or self._state(alert) == "sent":
                self.retractions.setdefault(alert, record)
            elif not self._state(alert):
                self.alerts.pop(alert, None)
                stopped[f"alert/{alert}"] = {"state": "retracted", "at": int(time.time())}
        await self._progress.write(stopped)

    async def next(self) -> Attempts | None:
        """The notice to send now: one that failed before, a retraction, or the surest alerts.

        Old and new notices take turns, so those that are always refused cannot starve the rest.
        """
        due = [each for each in self.open.values() if each.retry_at <= time.monotonic()]
        entry = None if due and not self._has_retried else self._next_entry()
        self._has_retried = bool(due) and not entry
        if not entry:
            return min(due, key=lambda each: each.retry_at, default=None)
        contents = " ".join([str(entry["retracts"]), *entry["ids"]])
        notice_id = "msg_" + hashlib.sha256(contents.encode()).hexdigest()[:32]
        await self._progress.write({f"notice/{notice_id}": entry})
        return self._begin(notice_id, entry, is_retry=False)

    async def finish(self, attempts: Attempts, receipts: dict[str, Receipt]) -> None:
        """The destination has accepted the notice."""
        notice, now = attempts.notice, int(time.time())
        changes: dict[str, Entry | None] = {}
        for retraction, _ in notice.retractions:
            changes[f"alert/{retraction.verdict_id}"] = {"state": "retracted", "at": now}
            del self.retractions[retraction.verdict_id]
        for alert in notice.alerts:
            del self.alerts[alert.id]
            if alert.id in receipts:
                sent = {"state": "sent", "fold": attempts.fold, "receipt": receipts[alert.id]}
                changes[f"alert/{alert.id}"] = {**sent, "at": now}
            else:
                changes[f"alert/{alert.id}"] = {"state": "gone", "at": now}
                self.retractions.pop(alert.id, None)
        if receipts:
            changes[f"fold/{attempts.fold}"] = {
                "alerts": notice.earlier + len(receipts),
                "notices": self._entry("fold", attempts.fold).get("notices", 0) + 1,
                "at": time.time(),
            }
        del self.open[notice.id]
        await self._progress.write(changes)
        await self._progress.write({f"notice/{notice.id}": None})

    async def expire(self) -> None:
        oldest = time.time() - KEEP_SECONDS
        needed = {f"alert/{each}" for each in self.retractions} | {f"notice/{n}" for n in self.open}
        old = [
            key
            for key, entry in self._progress.entries.items()
            if key not in needed and (key.startswith("notice/") or entry["at"] < oldest)
        ]
        await self._progress.write(dict.fromkeys(old))

    def _reason_to_skip(self, alert: Verdict) -> str | None:
        # An alert from before the field existed may be about any post, even a direct message.
        is_public = alert.post.public and "public" in alert.post.model_fields_set
        if self._state(alert.id) == "retracted":
            return "retracted_first"
        if self._state(alert.id) or alert.id in self.alerts:
            return "repeated"
        if not (is_public or self._takes_private):
            return "not_public"
        if alert.verdict != "out_of_context" or self._destination.fold(alert) is None:
            return "unsuitable"
        return "too_old" if alert.decided_at.timestamp() < time.time() - KEEP_SECONDS else None

    def _next_entry(self) -> Entry | None:
        """What is held is put in order once for many notices, until more is read."""
        if entry := next(self._plan, None):
            return entry
        self._plan = chain(self._retraction_entries(), self._alert_entries())
        return next(self._plan, None)

    def _retraction_entries(self) -> Iterator[Entry]:
        folds: dict[str, list[str]] = {}
        for alert in self.retractions:
            if self._state(alert) == "sent":
                folds.setdefault(self._entry("alert", alert)["fold"], []).append(alert)
        busy = {each.fold for each in self.open.values() if each.notice.retractions}
        for fold, waiting in folds.items():
            if fold not in busy:
                ids = waiting[: self._destination.most]
                positions = [self.retractions[each].position for each in ids]
                yield {"retracts": True, "fold": fold, "ids": ids, "positions": positions}

    def _alert_entries(self) -> Iterator[Entry]:
        folds: dict[str, list[Verdict]] = {}
        for record in self.alerts.values():
            folds.setdefault(self._destination.fold(record.event) or "", []).append(record.event)
        busy = {each.fold for each in self.open.values()}
        for fold in sorted(folds, key=lambda each: -(folds[each][0].priority or 0)):
            if fold not in busy and self._is_due(fold, len(folds[fold])):
                alerts = sorted(folds[fold], key=lambda alert: alert.decided_at)
                ids = [alert.id for alert in alerts[: self._destination.most]]
                yield {
                    "retracts": False,
                    "fold": fold,
                    "ids": ids,
                    "positions": [self.alerts[each].position for each in ids],
                    "earlier": self._entry("fold", fold).get("alerts", 0),
                }

    def _is_due(self, fold: str, waiting: int) -> bool:
        """A case's first notice goes at once. The wait then doubles with each, up to a limit."""
        sent = self._entry("fold", fold)
        if not sent or waiting >= self._destination.most or len(self.alerts) >= MOST_HELD:
            return True
        wait = self._fold_seconds * min(2 ** (sent["notices"] - 1), _LONGEST_FOLD)
        return bool(time.time() >= sent["at"] + wait)

    def _begin(self, notice_id: str, entry: Entry, is_retry: bool) -> Attempts:
        alerts, retractions = [], []
        for each in entry["ids"]:
            if entry["retracts"]:
                receipt = self._entry("alert", each)["receipt"]
                retractions.append((self.retractions[each].event, receipt))
            else:
                alerts.append(self.alerts[each].event)
        case_id = alerts[0].case_id if alerts else retractions[0][0].case_id
        notice = Notice(notice_id, case_id, alerts, retractions, entry.get("earlier", 0), is_retry)
        self.open[notice_id] = Attempts(notice, entry["fold"])
        return self.open[notice_id]

    def _state(self, alert_id: str) -> str | None:
        return self._entry("alert", alert_id).get("state")

    def _entry(self, kind: str, name: str) -> Entry:
        return self._progress.entries.get(f"{kind}/{name}", {})
