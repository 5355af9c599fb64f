"""What may still be shown of a verdict that was published, now that posts may have been erased."""

from dataclasses import dataclass
from datetime import datetime

from cutline_models.memory.database import Database
from cutline_models.memory.history import GONE, Event, Stamp, event_at, events_of, load
from cutline_models.memory.keys import id_key, key_of
from cutline_models.memory.recall import recorded
from cutline_schemas.verdict import EarlierUse, Verdict


@dataclass(frozen=True)
class Erasures:
    cursor: int
    keys: set[str]
    """To be compared with `keys_of` a verdict."""


def is_gone(
    database: Database, post_id: str, author_id: str | None, written: datetime, public: bool = True
) -> bool:
    """Whether what a post said by that time has since been deleted, erased or made private."""
    key, author = key_of("post", post_id), author_id and key_of("author", author_id)
    history = load(database, key, author)
    event = Event.new(key, "post", Stamp(at=written.timestamp()), author)
    hidden = public and [each.kind for each in history.contents[-1:]] == ["private"]
    return hidden or history.adding(event).is_barred


def is_outdated(database: Database, stamp: Stamp) -> bool:
    """Whether this record of a post has been erased, or replaced by a later one."""
    event = event_at(database, stamp)
    if not event or event.kind not in ("post", "private"):
        return False
    return load(database, event.key).fate(event) != "current"


def gone_uses(database: Database, verdict: Verdict, expired: bool) -> set[int] | None:
    """The indexes of the earlier uses that must not be quoted. None if the post itself is gone.

    What the memory has never heard of counts as gone only with `expired`.
    """
    if _is_verdict_gone(database, verdict):
        return None
    uses = enumerate(verdict.earlier_uses)
    return {at for at, use in uses if use.post_id and _is_use_gone(database, use, expired)}


def erasures_since(database: Database, cursor: int | None) -> Erasures:
    """With no cursor it gives only the present one."""
    ((newest,),) = database.run("SELECT COALESCE(MAX(id), 0) FROM history")
    rows = database.run(
        """SELECT key FROM history WHERE id > ? AND id <= ?
        AND kind IN ('private', 'deletion', 'erasure')""",
        newest if cursor is None else cursor,
        newest,
    )
    keys = {key for (key,) in rows}
    for key in list(keys):
        query = "SELECT key FROM history WHERE author_key = ?"
        keys.update(each for (each,) in database.run(query, key))
    return Erasures(newest, set(map(id_key, keys)))


def keys_of(verdict: Verdict) -> set[str]:
    """Of the posts whose words a verdict holds."""
    quoted = [use.post_id for use in verdict.earlier_uses if use.post_id]
    return {key_of("post", post_id) for post_id in (verdict.post_id, *quoted)}


def earlier_sketch(database: Database, verdict: Verdict, index: int = 0) -> bytes | None:
    """A small grey JPEG of the photo as one of the verdict's earlier uses showed it."""
    wanted = verdict.earlier_uses[index]
    query = "SELECT version, round FROM ledger WHERE id = ? AND version IS NOT NULL"
    for version, round_ in database.run(query, verdict.id):
        for use in recorded(database, version, round_).uses:
            if use.quotable and (use.post_id, use.image) == (wanted.post_id, wanted.image):
                return use.sketch.jpeg if use.sketch else None
    return None


def _is_verdict_gone(database: Database, verdict: Verdict) -> bool:
    post = verdict.post
    for key, version in database.run("SELECT key, version FROM ledger WHERE id = ?", verdict.id):
        history = load(database, key)
        event = history.versions.get(version)
        return not event or history.fate(event) in GONE or (post.public and event.kind != "post")
    return is_gone(database, verdict.post_id, post.author_id, verdict.decided_at, post.public)


def _is_use_gone(database: Database, use: EarlierUse, expired: bool) -> bool:
    key = key_of("post", use.post_id)
    rows = database.run("SELECT post_id, caption FROM versions WHERE id_key = ?", key)
    if any(post_id and caption.startswith(use.text.encode()) for post_id, caption in rows):
        return False
    ended = any(event.kind != "post" for event in events_of(database, key))
    return expired or ended or any(post_id is None for post_id, _ in rows)
