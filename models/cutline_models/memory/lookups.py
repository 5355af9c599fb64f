"""Which photos have been looked up at an outside service, so that all workers share one budget."""

from typing import Literal

from cutline_models.memory.database import Database
from cutline_models.memory.uses import digest

HOUR = 3600


def widely_shared(database: Database, sha256: str, authors: int) -> int | None:
    """The photo in this file, if that many authors have shown it or a copy of it in public."""
    query = "SELECT photo FROM uses WHERE sha256 = ? AND photo IS NOT NULL LIMIT 1"
    for (photo,) in database.run(query, sha256):
        sharers = database.run(
            """SELECT DISTINCT author_key FROM versions
            WHERE source IS NULL AND author_key IS NOT NULL
            AND id IN (SELECT version FROM uses WHERE photo = ? LIMIT ?)""",
            *(photo, 100 * authors),
        )
        return int(photo) if len(sharers) >= authors else None
    return None


def claim(
    database: Database, photo: int, service: str, now: float, per_hour: int
) -> Literal["ask", "asked", "over_budget"]:
    """Take the right to ask. It counts against the hour's budget, and lapses with that hour."""
    query = "SELECT answered, asked_at FROM lookups WHERE photo = ? AND service = ?"
    database.lock([digest("lookups", service)], exclusive=True)
    for answered, asked_at in database.run(query, photo, service):
        if answered or now < asked_at + HOUR:
            return "asked"
    query = "SELECT COUNT(*) FROM lookups WHERE service = ? AND asked_at > ?"
    if database.run(query, service, now - HOUR)[0][0] >= per_hour:
        return "over_budget"
    claimed = database.run(
        """INSERT INTO lookups SELECT id, ?, ?, 0 FROM photos WHERE id = ?
        ON CONFLICT (photo, service) DO UPDATE SET asked_at = excluded.asked_at RETURNING photo""",
        *(service, now, photo),
    )
    return "ask" if claimed else "asked"


def mark_answered(database: Database, photo: int, service: str) -> bool:
    """False if the photo has been erased meanwhile, so that the answer must not bring it back."""
    query = "UPDATE lookups SET answered = 1 WHERE photo = ? AND service = ? RETURNING photo"
    return bool(database.run(query, photo, service))
