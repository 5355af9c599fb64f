"""Enters a post in its history, remembers it, and recalls the earlier uses of its photos."""

import json
import time
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

from cutline_models.copies.messages import Seen
from cutline_models.memory import history as histories
from cutline_models.memory import pending, photo_index, standing, versions
from cutline_models.memory.consulting import Consulted, consult, uses_of
from cutline_models.memory.database import Database
from cutline_models.memory.history import GONE, Event, Fate, History, Stamp
from cutline_models.memory.keys import key_of
from cutline_models.memory.photo_index import Copy
from cutline_models.memory.trust import is_trusted
from cutline_models.memory.uses import Provenance, Recollection, version_of
from cutline_schemas.post import Post
from cutline_schemas.review import Retraction
from cutline_schemas.verdict import JudgedPost

LATE = 86_400
"""A photo's first post, if it arrives so many seconds late, is late evidence on the others."""


@dataclass(frozen=True)
class Entered:
    fate: Fate
    is_tracked: bool = False
    """False for a post that has never had a photo, of which nothing is written."""
    retractions: list[Retraction] = field(default_factory=list)


@dataclass(frozen=True)
class Sighting:
    post_id: str
    post: JudgedPost
    photos: dict[int, Seen]
    stamp: Stamp = field(default_factory=Stamp)
    round: int = 0


def enter(database: Database, post: Post, stamp: Stamp) -> Entered:
    """Before any photo is fetched, so that a post that is made private leaves at once."""
    history, event = _place(database, post.id, post, stamp, writing=not database.read_only)
    if event.is_new:
        return Entered("replaced" if _is_overtaken(history, event, stamp) else history.fate(event))
    retractions = []
    if history.versions and not database.read_only:
        retractions = standing.reconcile(database, history, post.id, stamp.at)
    return Entered(history.fate(event), True, retractions)


def recall(database: Database, sighting: Sighting, remember: bool = True) -> Recollection | None:
    """Each round's first judgement records which uses it consulted, and a repeat gets those.

    None for a record of a topic that has been deleted, erased or made private since.
    """
    post, stamp = sighting.post, sighting.stamp
    writing = remember and not database.read_only
    history, event = _place(database, sighting.post_id, post, stamp, writing)
    if stamp.log and history.fate(event) in GONE:
        return None
    writing &= not event.is_new
    name = version_of(sighting.post_id, post)
    version = _known_version(database, history, event, name) if writing or stamp.log else None
    if version and writing and not event.version:
        event = histories.link(database, event, version)
        history = history.adding(event)
    query = "SELECT consulted FROM recalls WHERE version = ? AND round = ?"
    for (recorded,) in database.run(query, version, sighting.round) if version else ():
        return _recollect(database, json.loads(recorded), version, sighting.round)
    copies = {index: photo_index.find(database, seen) for index, seen in sighting.photos.items()}
    record = _consult(database, sighting, event, copies)
    if writing:
        if not version:
            version = _remember(database, sighting, history, event, name, copies, record["trusted"])
            if not record["uses"] and stamp.log and time.time() - (stamp.at or inf) > LATE:
                pending.learned_of(database, version, "post")
        query = "INSERT INTO recalls VALUES (?, ?, ?)"
        database.run(query, version, sighting.round, json.dumps(record))
    return _recollect(database, record, version, sighting.round)


def recorded(database: Database, version: int, round_: int) -> Recollection:
    query = "SELECT consulted FROM recalls WHERE version = ? AND round = ?"
    rows = database.run(query, version, round_)
    return _recollect(database, json.loads(rows[0][0]), version, round_) if rows else Recollection()


def _place(
    database: Database, post_id: str, post: Post | JudgedPost, stamp: Stamp, writing: bool
) -> tuple[History, Event]:
    """The post's history with this record in it. The event stays new if it was not written."""
    key, author = key_of("post", post_id), post.author_id and key_of("author", post.author_id)
    if writing:
        database.lock(filter(None, [key, author]), exclusive=False)
    history = histories.load(database, key, author)
    if event := history.find(stamp):
        return history, event
    event = Event.new(key, "post" if post.public else "private", stamp, author)
    wanted = post.images or history.contents
    if writing and wanted and not _is_overtaken(history, event, stamp):
        event = histories.append(database, event)
    return history.adding(event), event


def _is_overtaken(history: History, event: Event, stamp: Stamp) -> bool:
    """A redriven record from before the history began arrives late, but is not the latest."""
    others = (each for each in history.contents if each.log != event.log)
    return stamp.redriven and any(each.stored_at > (stamp.at or 0) for each in others)


def _known_version(database: Database, history: History, event: Event, name: str) -> int | None:
    """A record that repeats the one before it is the same version, and gets the same verdict."""
    if event.version or not history.versions:
        return event.version
    query = "SELECT id FROM versions WHERE key = ? AND name = ?"
    alike = {version for (version,) in database.run(query, history.key, name)}
    alike &= {version for version, last in history.versions.items() if last.kind == event.kind}
    if (before := history.version_before(event)) in alike:
        return before
    # A replay of a record from before the migration finds its version by the content.
    migrated = (each for each in alike if event.is_new and not history.versions[each].log)
    return next(migrated, None)


def _consult(
    database: Database, sighting: Sighting, event: Event, copies: dict[int, list[Copy]]
) -> dict[str, Any]:
    words, uses = _caption(sighting.post), []
    for image, found in copies.items():
        if photos := [copy.photo for copy in found]:
            uses += consult(database, image, photos, event.key, words, sighting.stamp.at)
    wholes = {image: versions.whole_copy(found) for image, found in copies.items()}
    return {
        "uses": uses,
        "names": [(image, copy.name) for image, copy in wholes.items() if copy],
        "trusted": is_trusted(database, event.author_key),
    }


def _recollect(
    database: Database, record: dict[str, Any], version: int | None, round_: int
) -> Recollection:
    uses = uses_of(database, [Consulted(*each) for each in record["uses"]])
    found = Recollection(uses, dict(record["names"]), record.get("trusted", False), round=round_)
    query = "SELECT number, post_id IS NOT NULL FROM versions WHERE id = ?"
    for number, is_kept in database.run(query, version) if version else ():
        return replace(found, number=number, version=version, is_kept=bool(is_kept))
    return found


def _remember(
    database: Database,
    sighting: Sighting,
    history: History,
    event: Event,
    name: str,
    copies: dict[int, list[Copy]],
    trusted: bool,
) -> int:
    """Of a post that is not public, or whose id was erased, only hashes are written."""
    post, stamp = sighting.post, sighting.stamp
    version = versions.add(database, event, name)
    if post.public and post.images and not history.is_barred:
        photos = [
            versions.Shown(each.sha256, each.url, sighting.photos.get(at), copies.get(at, []))
            for at, each in enumerate(post.images)
        ]
        seen_at = time.time() if stamp.log and stamp.at is None else stamp.at
        provenance = Provenance(post.author_id, post.url)
        content = versions.Content(
            sighting.post_id, _caption(post), provenance, seen_at, photos, trusted
        )
        since = versions.first_shown(database, history.key) if history.versions else {}
        versions.fill(database, version, content, since)
    standing.settle_versions(database, history.adding(histories.link(database, event, version)))
    return version


def _caption(post: JudgedPost) -> str:
    """All of a post's words, its text first."""
    words = [post.text, post.link_title, post.content_warning, *(each.alt for each in post.images)]
    return "\n".join(dict.fromkeys(filter(None, words)))
