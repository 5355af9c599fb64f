"""The queue of posts to judge again, because the memory has learned something since."""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from cutline_models.memory.database import Database

STEP = 50
"""Photos whose posts are queued in one transaction."""

_ACCUSED = """EXISTS (SELECT 1 FROM ledger
    WHERE version = versions.id AND basis IS NOT NULL AND cause IS NULL)"""
# A known lie can only accuse a post, and an overturned one can only clear it.
_MAY_CHANGE = {"upheld": f"NOT {_ACCUSED}", "overturned": _ACCUSED}


@dataclass(frozen=True)
class Due:
    version: int
    round: int
    log: str
    position: int
    files: Sequence[str]
    """The hashes of its photos, which the photo store may have."""

    @property
    def partition(self) -> int:
        return int(self.log.rpartition("/")[2])


def learned_of(database: Database, version: int, standing: str | None) -> None:
    """A version's standing has changed, which bears on the posts that show its photos."""
    database.run(
        """INSERT INTO learned (photo, standing) SELECT photo, CAST(? AS TEXT) FROM (
            SELECT photo FROM uses AS own WHERE version = ? AND EXISTS (
                SELECT 1 FROM uses WHERE photo = own.photo AND version <> own.version)
            UNION SELECT other FROM related_photos JOIN uses USING (photo) WHERE version = ?
        ) AS photos""",
        *(standing, version, version),
    )


def newest_lesson(database: Database) -> int | None:
    newest: int | None = database.run("SELECT MAX(id) FROM learned")[0][0]
    return newest


def queue_posts(database: Database, newest: int, days: float) -> int:
    """Queue the recent posts that some of the lessons bear on, and say how many lessons."""
    lessons = database.run(
        f"""DELETE FROM learned WHERE id IN
        (SELECT id FROM learned WHERE id <= ? ORDER BY id LIMIT {STEP})
        RETURNING photo, standing""",
        newest,
    )
    for photo, standing in set(lessons):
        shown = "SELECT version FROM uses WHERE photo = ? AND standing <> 'archive'"
        condition = f"versions.id IN ({shown}) AND versions.stored_at > ?"
        condition += f" AND {_MAY_CHANGE.get(standing, 'TRUE')}"
        _queue(database, False, condition, photo, time.time() - days * 86_400)
    return len(lessons)


def reopen_case(database: Database, case_id: str) -> None:
    """Queue the posts of a case that have no alert, however old they are."""
    posts = "SELECT version FROM ledger WHERE case_id = ?"
    condition = f"versions.id IN ({posts}) AND name IS NOT NULL AND NOT {_ACCUSED}"
    _queue(database, True, condition, case_id)


def ask_for(database: Database, versions: Iterable[int]) -> None:
    for version in versions:
        _queue(database, True, "versions.id = ?", version)


def due(database: Database, topic: str, partitions: Collection[int], count: int) -> list[Due]:
    """First what a moderator waits for, and then the newest posts. A post's rounds are in order."""
    mine = " OR ".join(["FALSE", *("log LIKE ?" for _ in partitions)])
    rows = database.run(
        f"""SELECT version, round, log, position FROM pending WHERE ({mine}) AND NOT EXISTS (
            SELECT 1 FROM pending AS sooner
            WHERE version = pending.version AND round < pending.round)
        ORDER BY urgent DESC, version DESC LIMIT {count}""",
        *(f"{topic}/%/{partition}" for partition in partitions),
    )
    query = "SELECT sha256 FROM uses WHERE version = ? AND sha256 IS NOT NULL ORDER BY image"
    return [
        Due(version, round_, log, position, [name for (name,) in database.run(query, version)])
        for version, round_, log, position in rows
    ]


def finish(database: Database, done: Due) -> None:
    database.run("DELETE FROM pending WHERE version = ? AND round = ?", done.version, done.round)


def _queue(database: Database, urgent: bool, condition: str, *values: object) -> None:
    """A round that has been recalled cannot see what is new, so another follows it."""
    database.run(
        f"""INSERT INTO pending SELECT versions.id,
            (SELECT COALESCE(MAX(round), 0) + 1 FROM recalls WHERE version = versions.id),
            {int(urgent)}, log, position
        FROM versions JOIN history ON history.id = (SELECT MAX(id) FROM history AS own
            WHERE own.version = versions.id AND own.key = versions.key AND own.log IS NOT NULL)
        WHERE {condition} ON CONFLICT (version, round) DO UPDATE
        SET urgent = excluded.urgent WHERE excluded.urgent > pending.urgent""",
        *values,
    )
