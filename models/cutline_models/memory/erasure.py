"""Takes posts out of the memory: when they are deleted, on request, and when their time is up."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from cutline_models.memory import history as histories
from cutline_models.memory import standing, versions
from cutline_models.memory.database import Database, marks
from cutline_models.memory.history import Ending, Event, Stamp
from cutline_models.memory.keys import entry_key, id_key, key_of
from cutline_schemas.review import Retraction

DAY = 86_400
STEP = 500
"""Posts that expire in one transaction, so that judging is never held up for long."""


@dataclass
class Ended:
    posts: int = 0
    """How many posts or entries the memory had something of."""
    retractions: list[Retraction] = field(default_factory=list)


def delete_post(database: Database, post_id: str, stamp: Stamp, /) -> Ended:
    return _end(database, key_of("post", post_id), "deletion", stamp, post_id)


def delete_author(database: Database, author_id: str, stamp: Stamp, /) -> Ended:
    return _end(database, key_of("author", author_id), "deletion", stamp)


def forget(
    database: Database, posts: Sequence[str], authors: Sequence[str], entries: Sequence[str] = ()
) -> int:
    """Erase everything, upheld cases too, and say of how many posts and entries.

    An id of `posts` that no post has is taken for an archive entry's.
    """
    keys = [key_of("author", name) for name in authors]
    for name in posts:
        key = key_of("post", name)
        keys += [key, *([] if histories.events_of(database, key) else _entries(database, name))]
    for name in entries:
        keys += _entries(database, name) or [entry_key(None, name)]
    now = Stamp(at=time.time())
    return sum(_end(database, key, "erasure", now).posts for key in dict.fromkeys(keys))


def expire(database: Database, days: float) -> int:
    """Remove some of the posts that are past their time, and say how many. Archives stay."""
    limit = time.time() - days * DAY
    query = f"SELECT id FROM versions WHERE source IS NULL AND stored_at < ? LIMIT {STEP}"
    expired = [version for (version,) in database.run(query, limit)]
    for version in expired:
        versions.strip(database, version)
        database.run("DELETE FROM versions WHERE id = ?", version)
    if len(expired) < STEP:
        orphans = "WHERE version IS NULL AND stored_at < ?"
        database.run(f"DELETE FROM ledger {orphans}", limit)
        database.run(
            f"DELETE FROM history {orphans} AND kind NOT IN (?, ?)", limit, *histories.ENDINGS
        )
    return len(expired)


def unused_files(database: Database) -> list[str]:
    """Some of the files that are due to leave the photo store."""
    database.run(
        """DELETE FROM unused_files
        WHERE EXISTS (SELECT 1 FROM uses JOIN versions ON versions.id = version
            WHERE sha256 = unused_files.sha256 AND source IS NULL)"""
    )
    return [name for (name,) in database.run(f"SELECT sha256 FROM unused_files LIMIT {STEP}")]


def files_are_gone(database: Database, names: Sequence[str]) -> None:
    database.run(f"DELETE FROM unused_files WHERE sha256 IN ({marks(names)})", *names)


def _entries(database: Database, entry_id: str) -> list[str]:
    query = "SELECT DISTINCT key FROM versions WHERE id_key = ? AND source IS NOT NULL"
    return [key for (key,) in database.run(query, key_of("post", entry_id))]


def _end(
    database: Database, key: str, kind: Ending, stamp: Stamp, post_id: str | None = None
) -> Ended:
    """`key` is a post's, an entry's or an author's. It stays, so that nothing comes back."""
    database.lock([id_key(key)], exclusive=True)
    if not histories.event_at(database, stamp):
        histories.append(database, Event.new(key, kind, stamp))
    ended = Ended()
    theirs = database.run("SELECT DISTINCT key FROM history WHERE author_key = ?", key)
    for (each,) in theirs or [(key,)]:
        query = "SELECT 1 FROM versions WHERE key = ? AND (name IS NOT NULL OR caption IS NOT NULL)"
        ended.posts += bool(database.run(query, each))
        history = histories.load(database, each)
        ended.retractions += standing.reconcile(database, history, post_id, stamp.at)
    return ended
