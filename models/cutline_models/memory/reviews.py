"""Applies a moderator's decision to the whole case that it is about."""

from dataclasses import dataclass, replace

from cutline_models.errors import BadInput
from cutline_models.memory import history as histories
from cutline_models.memory import pending, standing
from cutline_models.memory.database import Database
from cutline_models.memory.history import Event, Stamp
from cutline_models.memory.keys import key_of
from cutline_schemas.review import Retraction, Review


@dataclass(frozen=True)
class Reviewed:
    retractions: list[Retraction]
    basis: str | None
    """Of the alert, or "none" for a post that had none. None if the review says nothing new."""


@dataclass(frozen=True)
class _Subject:
    version: int | None
    case_id: str
    basis: str | None = None


def review(database: Database, given: Review, stamp: Stamp) -> Reviewed:
    """The decision is on the verdict that it names, or else on the post's latest alert."""
    key, basis = key_of("post", given.post_id), None
    if event := histories.event_at(database, stamp):
        case_id = event.key.removeprefix("case:")
    elif subject := _subject(database, given, key):
        case_id = subject.case_id
        database.lock([key, case_id.zfill(32)], exclusive=True)
        if standing.decision(database, case_id) != given.decision:
            basis = subject.basis or "none"
        event = Event.new(f"case:{case_id}", given.decision, stamp)
        histories.append(database, replace(event, version=_carrier(database, subject)))
    else:
        return Reviewed([], None)
    overturned = standing.decision(database, case_id) == "overturned"
    others = database.run(
        """SELECT versions.key FROM history JOIN versions ON versions.id = version
        WHERE history.key = ? UNION SELECT key FROM ledger
        WHERE ? AND case_id = ? AND basis IS NOT NULL AND (cause IS NULL OR told = 0)""",
        *(f"case:{case_id}", overturned, case_id),
    )
    retractions = standing.reconcile(
        database, histories.load(database, key), given.post_id, stamp.at
    )
    for other in sorted({other for (other,) in others} - {key}):
        retractions += standing.reconcile_key(database, other, stamp.at)
    if basis and not overturned:
        pending.reopen_case(database, case_id)
    return Reviewed(retractions, basis)


def _subject(database: Database, given: Review, key: str) -> _Subject | None:
    """None for a post that was deleted before it was judged."""
    verdicts = database.run(
        """SELECT id, version, case_id, basis FROM ledger WHERE key = ?
        ORDER BY basis IS NULL, version DESC NULLS LAST, round DESC""",
        key,
    )
    named = [row for row in verdicts if given.verdict_id in (None, row[0])]
    if named:
        return _Subject(*next((row for row in named if row[2] == given.case_id), named[0])[1:])
    history = histories.load(database, key)
    # Format 1 noted alerts only, so the id of one of its other verdicts cannot be checked.
    unchecked = not given.verdict_id or (given.decision != "overturned" and not verdicts)
    if history.current and unchecked:
        return _Subject(history.current, str(history.current))
    if history.is_barred and not verdicts:
        return None
    lacking = "verdict with this id on this post" if history.current else "post with this id"
    raise BadInput("unknown_post", f"the memory has no {lacking}", given.post_id)


def _carrier(database: Database, subject: _Subject) -> int | None:
    """The version whose words stand for the case: the reviewed one, or else one of its reposts."""
    rows = database.run(
        """SELECT version FROM ledger JOIN versions ON versions.id = version
        WHERE case_id = ? AND caption IS NOT NULL ORDER BY version <> ?, version LIMIT 1""",
        subject.case_id,
        subject.version or 0,
    )
    return int(rows[0][0]) if rows else subject.version
