"""Which alerts stand: a moderator, an edit or a deletion can take one back.

Each function gives the same retractions when its event is delivered again.
"""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from cutline_models.errors import BadInput
from cutline_models.memory.database import Database, Row
from cutline_models.memory.erasure import erased_at
from cutline_models.memory.recall import enlist
from cutline_models.memory.uses import digest, key_of, version_of
from cutline_schemas.review import Retraction, RetractionCause, Review
from cutline_schemas.verdict import Verdict


@dataclass(frozen=True)
class Reviewed:
    retractions: list[Retraction]
    basis: str | None
    """Of the alert, or "none" for a post that had none. None if the review says nothing new."""


def raise_alert(database: Database, alert: Verdict, at: float) -> bool:
    """Note an alert before it is published. False if it has been taken back, and must not be."""
    ((cause, retracted_at),) = database.run(
        """INSERT INTO alerts (id, post_key, version, case_id, basis, raised_at, stored_at)
        VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET stored_at = excluded.stored_at
        RETURNING cause, retracted_at""",
        alert.id,
        key_of("post", alert.post_id),
        version_of(alert.post_id, alert.post),
        alert.case_id,
        alert.basis,
        at,
        time.time(),
    )
    if cause in ("edited", "deleted") and at >= retracted_at:  # The same words are back.
        query = "UPDATE alerts SET cause = NULL, retracted_at = NULL, raised_at = ? WHERE id = ?"
        database.run(query, at, alert.id)
        return True
    return cause is None


def clear(database: Database, verdict: Verdict, at: float) -> list[Retraction]:
    """For a verdict that accuses no one: take back the alerts on the post's earlier versions."""
    version = version_of(verdict.post_id, verdict.post)
    condition = "version <> ? AND raised_at <= ?"
    return _retract(database, verdict.post_id, "edited", at, condition, version, at)


def delete(database: Database, post_id: str, at: float) -> list[Retraction]:
    return _retract(database, post_id, "deleted", at, "raised_at <= ?", at)


def review(database: Database, given: Review, at: float) -> Reviewed:
    """The decision is on the verdict that it names, or else on the post's latest alert."""
    key, decision = key_of("post", given.post_id), given.decision
    alerts = database.run(
        "SELECT id, version, basis, review FROM alerts WHERE post_key = ? ORDER BY raised_at DESC",
        key,
    )
    posts = database.run(
        "SELECT id, version FROM posts WHERE post_key = ? AND archived = 0 ORDER BY id DESC", key
    )
    alert = next((row for row in alerts if given.verdict_id in (None, row[0])), None)
    if not (alert or posts or erased_at(database, given.post_id, None, None)):
        raise BadInput("unknown_post", "the memory has no post with this id", given.post_id)
    for post, _ in [row for row in posts if not alert or row[1] == alert[1]][:1]:
        enlist(database, post, "post" if decision == "undone" else decision)
    if not alert:
        return Reviewed([], "none")
    return Reviewed(_decide(database, given, alert, at), alert[2] if alert[3] != decision else None)


def _decide(database: Database, given: Review, alert: Row, at: float) -> list[Retraction]:
    where = "WHERE post_key = ? AND version = ?"
    which = key_of("post", given.post_id), alert[1]
    database.run(f"UPDATE alerts SET review = ? {where}", given.decision, *which)
    if given.decision == "overturned":
        return _retract(database, given.post_id, "overturned", at, "version = ?", alert[1])
    database.run(f"UPDATE alerts SET cause = NULL {where} AND cause = 'overturned'", *which)
    return []


def _retract(
    database: Database,
    post_id: str,
    cause: RetractionCause,
    at: float,
    condition: str,
    *values: object,
) -> list[Retraction]:
    rows = database.run(
        f"""UPDATE alerts SET cause = ?, retracted_at = ? WHERE post_key = ? AND {condition}
        AND (cause IS NULL OR cause = ? AND retracted_at = ?) RETURNING id, case_id""",
        *(cause, at, key_of("post", post_id), *values, cause, at),
    )
    return [
        Retraction(
            id=digest(verdict_id, cause, at),
            verdict_id=verdict_id,
            post_id=post_id,
            case_id=case_id,
            cause=cause,
            retracted_at=datetime.fromtimestamp(at, UTC),
        )
        for verdict_id, case_id in rows
    ]
