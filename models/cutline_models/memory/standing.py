"""Brings what is stored of a post in line with its history. Nothing else changes that state.

It follows from the history whether a version's words are kept, with what standing they count as an
earlier use, and which alerts stand. So the same events give the same state in any order, and an
event that is delivered again changes nothing.
"""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from cutline_models.memory import pending, versions
from cutline_models.memory.database import Database, marks
from cutline_models.memory.history import GONE, Event, History, events_of, in_order, load
from cutline_models.memory.uses import digest
from cutline_schemas.review import Retraction


@dataclass
class _Entry:
    """A row of the ledger."""

    id: str
    version: int | None
    round: int
    case_id: str
    public: int
    basis: str | None
    cause: str | None
    retracted_at: float | None
    told: int


def reconcile(
    database: Database, history: History, post_id: str | None = None, at: float | None = None
) -> list[Retraction]:
    """Gives the retractions that have yet to be published. `at` dates those that are new."""
    stored_id = settle_versions(database, history)
    return settle_alerts(database, history, post_id or stored_id, at)


def reconcile_key(database: Database, key: str, at: float | None = None) -> list[Retraction]:
    return reconcile(database, load(database, key), None, at)


def ruling(database: Database, *case_keys: str) -> Event | None:
    """The latest review of these cases."""
    reviews = [each for key in case_keys for each in in_order(events_of(database, key))[-1:]]
    return max(reviews, key=lambda review: review.id, default=None)


def decision(database: Database, case_id: str) -> str | None:
    review = ruling(database, f"case:{case_id}")
    return review.kind if review else None


def settle_versions(database: Database, history: History) -> str | None:
    """Gives the post's id, if the memory had it until now."""
    last, found_id = history.versions, None
    if not last:
        return None
    rows = database.run(
        f"""SELECT id, origin, name, standing, review, post_id, caption IS NOT NULL,
            source IS NULL AND author_key IN (SELECT key FROM trusted_authors)
        FROM versions WHERE id IN ({marks(last)})""",
        *last,
    )
    cases = database.run(
        f"SELECT DISTINCT version, key FROM history WHERE version IN ({marks(last)}) AND key <> ?",
        *last,
        history.key,
    )
    for version, origin, name, before, old_review, post_id, has_words, trusted in rows:
        found_id = post_id.decode() if post_id else found_id
        review = ruling(database, *(key for reviewed, key in cases if reviewed == version))
        standing: str | None = review.kind if review and review.kind != "undone" else None
        review_id = review.id if review and standing else None
        fate = history.fate(last[version])
        if not has_words or (fate in GONE and (standing != "upheld" or fate == "erased")):
            standing = review_id = None
        elif not standing and version == history.current:
            standing = "archive" if trusted else origin
        if (standing, review_id) != (before, old_review):
            versions.set_standing(database, version, standing, review_id)
            is_entry = ":" in history.key
            if standing != before and (is_entry or {standing, before} - {"post", None}):
                pending.learned_of(database, version, standing)
        if fate in GONE and (name or (has_words and not standing)):
            versions.strip(database, version, keep_case=standing is not None)
    return found_id


def settle_alerts(
    database: Database, history: History, post_id: str | None, at: float | None
) -> list[Retraction]:
    columns = ", ".join(_Entry.__annotations__)
    rows = database.run(f"SELECT {columns} FROM ledger WHERE key = ? ORDER BY id", history.key)
    entries = [_Entry(*row) for row in rows]
    alerts = [entry for entry in entries if entry.basis]

    def retract(alert: _Entry, cause: str | None) -> None:
        if cause and cause != alert.cause:
            alert.cause, alert.retracted_at, alert.told = cause, at or time.time(), 0
            query = "UPDATE ledger SET cause = ?, retracted_at = ?, told = 0 WHERE id = ?"
            database.run(query, cause, alert.retracted_at, alert.id)

    for alert in alerts:
        retract(alert, _cause(database, history, alert, entries))
    present = [entry for entry in entries if entry.version == history.current]
    if present and not any(entry.basis and not entry.cause for entry in present):
        for alert in alerts:
            retract(alert, alert.cause or "edited")
    untold = [alert for alert in alerts if alert.cause and not alert.told]
    if post_id:
        return [_retraction(alert, post_id) for alert in untold]
    # The id is not stored, so the post's worker reads it from the topic and tells of these.
    pending.ask_for(database, [alert.version for alert in untold if alert.version])
    return []


def _cause(
    database: Database, history: History, alert: _Entry, entries: list[_Entry]
) -> str | None:
    """A deletion is told even of an alert that is retracted, so that its words are dropped."""
    event = history.versions.get(alert.version or 0)
    deleted = any(each.kind == "deletion" for each in history.endings)
    if event.id in history.deleted if event else deleted:
        return "deleted"
    if alert.cause:
        return None
    if decision(database, alert.case_id) == "overturned":
        return "overturned"
    later = (e for e in entries if e.version == alert.version and e.round > alert.round)
    return "evidence" if any(not entry.basis for entry in later) else None


def _retraction(alert: _Entry, post_id: str) -> Retraction:
    by = {"overturned": "moderator", "evidence": "evidence"}.get(alert.cause or "")
    return Retraction.model_validate(
        {
            "id": digest(alert.id, alert.cause),
            "verdict_id": alert.id,
            "post_id": post_id,
            "case_id": alert.case_id,
            "cause": "overturned" if by else alert.cause,
            "overturned_by": by,
            "retracted_at": datetime.fromtimestamp(alert.retracted_at or 0, UTC),
            "public": alert.public,
        }
    )
