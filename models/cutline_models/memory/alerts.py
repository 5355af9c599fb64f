"""Enters each verdict in the ledger, and says what of it may be published."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from cutline_models.memory.database import Database
from cutline_models.memory.history import GONE, History, load
from cutline_models.memory.keys import key_of
from cutline_models.memory.standing import decision, settle_alerts
from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Verdict


@dataclass(frozen=True)
class Settled:
    publish: Literal["alert", "verdict", "nothing"]
    retractions: list[Retraction] = field(default_factory=list)


def settle(database: Database, verdict: Verdict, version: int, at: float | None) -> Settled:
    """Before the verdict is published. A repeat gets the same answer, unless it is out of date."""
    key = key_of("post", verdict.post_id)
    database.lock([key, *([verdict.case_id] if verdict.basis else [])], exclusive=False)
    history = load(database, key)
    event = history.versions.get(version)
    if not event or history.fate(event) in GONE:
        return Settled("nothing")
    query = "SELECT id, round, basis IS NOT NULL AND cause IS NULL, case_id FROM ledger"
    earlier = database.run(f"{query} WHERE version = ?", version)
    stands = next((bool(row[2]) for row in earlier if row[0] == verdict.id), None)
    if stands is None:
        stands = _may_accuse(database, history, verdict, version)
        stands &= all(round_ <= verdict.round for _, round_, _, _ in earlier)
        open_cases = [case_id for _, _, standing, case_id in earlier if standing]
        upheld = any(decision(database, case_id) == "upheld" for case_id in open_cases)
        if verdict.round and (upheld or stands == bool(open_cases)):
            return Settled("nothing")
        _note(database, verdict, key, version, stands)
    retractions = settle_alerts(database, history, verdict.post_id, at)
    return Settled("alert" if stands else "verdict", retractions)


def told(database: Database, retractions: Sequence[Retraction]) -> None:
    """Once the broker has them. Until then, each event about their post gives them again."""
    for each in retractions:
        cause = "evidence" if each.overturned_by == "evidence" else each.cause
        database.run(
            "UPDATE ledger SET told = 1 WHERE id = ? AND cause = ?", each.verdict_id, cause
        )


def _may_accuse(database: Database, history: History, verdict: Verdict, version: int) -> bool:
    if not verdict.basis or version != history.current:
        return False
    return decision(database, verdict.case_id) != "overturned"


def _note(database: Database, verdict: Verdict, key: str, version: int, accuses: bool) -> None:
    database.run(
        """INSERT INTO ledger (id, key, version, round, case_id, public, basis, stored_at)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING""",
        *(verdict.id, key, version, verdict.round, verdict.case_id, int(verdict.post.public)),
        *(verdict.basis if accuses else None, time.time()),
    )
    # If the case is upheld, its reposts are known by the words that were read in its image.
    read = [item.quote for item in verdict.evidence if item.source == "image" and item.quote]
    query = "SELECT caption FROM versions WHERE id = ? AND caption IS NOT NULL"
    for (caption,) in database.run(query, version) if read and accuses else ():
        new = [quote for quote in dict.fromkeys(read) if quote not in caption.decode()]
        lines = filter(None, [caption.decode(), *new])
        query = "UPDATE versions SET caption = ? WHERE id = ?"
        database.run(query, "\n".join(lines).encode(), version)
