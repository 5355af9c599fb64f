"""Taking posts out of the memory: on request, and when their time is up."""

import time
from collections.abc import Sequence

from cutline_models.memory.database import Database, marks
from cutline_models.memory.photo_index import drop_unused
from cutline_models.memory.uses import key_of

DAY = 86_400
STEP = 500
"""Posts that expire in one transaction, so that judging is never held up for long."""


def erase(database: Database, posts: Sequence[str], authors: Sequence[str], at: float) -> int:
    """How many posts it removed. A hash of each id stays, so that none comes back."""
    wanted = [("post_key", key_of("post", name)) for name in posts]
    wanted += [("author_key", key_of("author", name)) for name in authors]
    database.lock((key for _, key in wanted), exclusive=True)
    found: dict[int, str] = {}
    for column, key in wanted:
        found.update(database.run(f"SELECT id, post_key FROM posts WHERE {column} = ?", key))
    for key in {*(key for _, key in wanted), *found.values()}:
        database.run(
            """INSERT INTO erased VALUES (?, ?) ON CONFLICT (key)
            DO UPDATE SET erased_at = excluded.erased_at
            WHERE excluded.erased_at > erased.erased_at""",
            key,
            at,
        )
    _remove(database, list(found))
    return len(set(found.values()))


def erased_at(
    database: Database, post_id: str, author_id: str | None, seen_at: float | None
) -> float | None:
    """When the post was erased, if it was. An author's erasure covers what they had posted."""
    post, author = key_of("post", post_id), key_of("author", author_id or "")
    found = database.run("SELECT key, erased_at FROM erased WHERE key IN (?, ?)", post, author)
    return max((at for key, at in found if key == post or (seen_at or 0) <= at), default=None)


def kept(database: Database, posts: Sequence[str]) -> set[str]:
    """Those of the posts whose words are still there."""
    keys = [key_of("post", name) for name in posts]
    query = f"SELECT post_id FROM posts WHERE post_key IN ({marks(keys)}) AND post_id IS NOT NULL"
    return {name.decode() for (name,) in database.run(query, *keys)}


def expire(database: Database, days: float) -> int:
    """Remove some of the posts that are past their time, and say how many. Archives stay."""
    limit = time.time() - days * DAY
    query = f"SELECT id FROM posts WHERE archived = 0 AND stored_at < ? LIMIT {STEP}"
    posts = [post for (post,) in database.run(query, limit)]
    _remove(database, posts)
    if len(posts) < STEP:
        database.run("DELETE FROM alerts WHERE stored_at < ?", limit)
    return len(posts)


def unused_files(database: Database) -> list[str]:
    """Some of the files that are due to leave the photo store."""
    database.run(
        """DELETE FROM unused_files
        WHERE EXISTS (SELECT 1 FROM uses WHERE sha256 = unused_files.sha256)"""
    )
    return [name for (name,) in database.run(f"SELECT sha256 FROM unused_files LIMIT {STEP}")]


def files_are_gone(database: Database, names: Sequence[str]) -> None:
    database.run(f"DELETE FROM unused_files WHERE sha256 IN ({marks(names)})", *names)


def _remove(database: Database, posts: list[int]) -> None:
    for post in posts:
        uses = database.run("DELETE FROM uses WHERE post = ? RETURNING photo, sha256", post)
        database.run("DELETE FROM posts WHERE id = ?", post)
        drop_unused(database, (photo for photo, _ in uses if photo))
        for _, sha256 in uses:
            database.run("INSERT INTO unused_files VALUES (?) ON CONFLICT DO NOTHING", sha256)
        database.scrub()
