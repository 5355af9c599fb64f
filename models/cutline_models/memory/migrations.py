"""Brings a memory from an earlier format to the present one, a format at a time.

The caller holds one transaction around all of it, so a migration that is killed leaves no trace.
"""

import time
from collections.abc import Callable

from cutline_models.memory import tables
from cutline_models.memory.database import Database
from cutline_models.memory.history import RELEASED
from cutline_models.memory.keys import FILES, archive_prefix

_STOP = "a newer Cutline has migrated this memory. Upgrade this worker"
_YEAR_2000 = 946_684_800
# An entry that fell off a full list lost its label. Among many lies it keeps only its date.
_UNLISTED = """CASE WHEN 16 > (SELECT COUNT(*) FROM old_uses WHERE standing = 'upheld'
    AND photo IN (SELECT photo FROM old_uses WHERE post = posts.id))
    THEN 'archive' ELSE 'post' END"""


def migrate(database: Database, version: int) -> None:
    for start in range(version, tables.FORMAT_VERSION):
        _STEPS[start](database)
        database.run("UPDATE meta SET format_version = ?", start + 1)


def _from_1(database: Database) -> None:
    """Format 1 kept each post's present state. This writes a history that leads to that state."""
    database.define(
        """ALTER TABLE photos ADD COLUMN finder TEXT;
        CREATE TABLE old_uses AS SELECT * FROM uses;
        DROP TABLE uses;
        CREATE INDEX old_uses_by_post ON old_uses (post);
        CREATE INDEX old_uses_by_photo ON old_uses (photo)"""
    )
    database.define(tables.POSTS)
    _versions(database)
    _history(database)
    _alerts(database)
    _standings(database)
    for table in ("old_uses", "posts", "alerts", "erased"):
        database.run(f"DROP TABLE {table}")
    # A worker of format 1 checks the format only as it starts. It reads one of these first.
    database.define_refusal("erased", ["key", "erased_at"], _STOP)
    columns = ["id", "version", "post_key", "author_key", "archived", "stored_at", "post_id"]
    database.define_refusal("posts", [*columns, "consulted"], _STOP)
    database.define_refusal(
        "alerts", ["id", "version", "basis", "review", "post_key", "raised_at"], _STOP
    )


def _versions(database: Database) -> None:
    database.run(
        f"""INSERT INTO versions (id, key, number, id_key, author_key, source, origin, name,
            stored_at, post_id, caption)
        SELECT id, CASE archived WHEN 1 THEN '{archive_prefix(None)}' ELSE '' END || post_key,
            ROW_NUMBER() OVER (PARTITION BY post_key, archived ORDER BY id) - 1,
            post_key, author_key, CASE archived WHEN 1 THEN '{FILES}' END,
            CASE archived WHEN 0 THEN 'post' ELSE COALESCE(
                (SELECT MAX(standing) FROM old_uses WHERE post = posts.id), {_UNLISTED}) END,
            version, stored_at, post_id, caption FROM posts"""
    )
    database.continue_ids("versions")
    database.run("INSERT INTO recalls SELECT id, 0, consulted FROM posts WHERE archived = 0")
    database.run(
        f"""INSERT INTO uses (version, image, sha256, photo, seen_at)
        SELECT post, place, sha256, photo, CASE
            WHEN archived = 0 AND seen_at NOT BETWEEN {_YEAR_2000} AND stored_at + 86400
            THEN stored_at ELSE seen_at END
        FROM old_uses JOIN posts ON posts.id = post WHERE post_id IS NOT NULL"""
    )
    database.run(
        """INSERT INTO unused_files SELECT DISTINCT sha256 FROM old_uses
        JOIN posts ON posts.id = post WHERE post_id IS NULL ON CONFLICT DO NOTHING"""
    )


def _history(database: Database) -> None:
    now = time.time()
    database.run(
        f"""INSERT INTO history (key, kind, log, at, stored_at)
        SELECT key, 'erasure', '{RELEASED}', CASE WHEN erased_at > {now} THEN {now}
            ELSE erased_at END, {now} FROM erased"""
    )
    database.run(
        f"""INSERT INTO history (key, kind, at, stored_at, author_key, version)
        SELECT key, CASE WHEN post_id IS NULL THEN 'private' ELSE 'post' END, {now}, stored_at,
            author_key, id FROM versions ORDER BY id"""
    )


def _alerts(database: Database) -> None:
    database.run(
        """INSERT INTO ledger SELECT alerts.id, alerts.post_key, posts.id, 0, case_id,
            CASE WHEN post_id IS NULL THEN 0 ELSE 1 END, basis, alerts.stored_at,
            cause, retracted_at, 1
        FROM alerts LEFT JOIN posts ON posts.version = alerts.version"""
    )
    # Format 1 reviewed posts, so each review becomes a case of its own, as with no alert.
    database.run(
        """INSERT INTO history (key, kind, stored_at, version)
        SELECT 'case:' || id, decision, stored_at, id FROM (
            SELECT id, stored_at, COALESCE(
                (SELECT MAX(standing) FROM old_uses
                    WHERE post = posts.id AND standing IN ('upheld', 'overturned')),
                (SELECT MAX(review) FROM alerts
                    WHERE post_key = posts.post_key AND version = posts.version)
            ) AS decision FROM posts WHERE archived = 0
        ) AS reviewed WHERE decision IS NOT NULL ORDER BY id"""
    )


def _standings(database: Database) -> None:
    """Format 1 took a use off its photo's list when it was edited, and when the list was full."""
    database.run(
        """UPDATE versions SET standing = history.kind, review = history.id FROM history
        WHERE history.version = versions.id AND kind IN ('upheld', 'overturned')
        AND caption IS NOT NULL"""
    )
    latest = """standing IS NULL AND caption IS NOT NULL AND NOT EXISTS (SELECT 1
        FROM versions AS later WHERE later.key = versions.key AND later.number > versions.number)"""
    database.run(
        f"""UPDATE versions SET standing = origin WHERE {latest} AND (source IS NOT NULL OR EXISTS (
            SELECT 1 FROM old_uses AS own WHERE post = versions.id AND (
                standing IS NOT NULL OR photo IS NULL OR EXISTS (
                    SELECT 1 FROM old_uses WHERE photo = own.photo LIMIT 1 OFFSET 8))))"""
    )
    # What is left was edited into a post with no photo, of which format 1 kept no row.
    database.run(
        f"""INSERT INTO versions (key, number, id_key, author_key, origin, name, stored_at)
        SELECT key, number + 1, id_key, author_key, origin, '', stored_at FROM versions
        WHERE {latest}"""
    )
    database.run(
        """INSERT INTO history (key, kind, at, stored_at, author_key, version)
        SELECT key, 'post', ?, stored_at, author_key, id FROM versions WHERE name = ''""",
        time.time(),
    )
    database.run(
        """UPDATE uses SET standing = versions.standing FROM versions
        WHERE versions.id = version AND photo IS NOT NULL"""
    )


_STEPS: dict[int, Callable[[Database], None]] = {1: _from_1}
