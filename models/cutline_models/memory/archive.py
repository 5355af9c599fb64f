"""Puts what a source says of a photo into the memory, and takes it back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from cutline_models.copies.messages import Seen
from cutline_models.memory import history as histories
from cutline_models.memory import photo_index, standing, versions
from cutline_models.memory.database import Database
from cutline_models.memory.history import RELEASED, Event, History, Stamp
from cutline_models.memory.keys import FILES, entry_key, id_key, key_of
from cutline_models.memory.uses import Origin, Provenance


@dataclass(frozen=True)
class Entry:
    source: str | None
    """None for the operator's own files of posts, which share their ids."""
    id: str
    text: str
    origin: Origin
    seen_at: float | None = None
    provenance: Provenance = field(default_factory=Provenance)
    revision: str = ""
    """A hash of all that the source states, the photos' addresses included."""
    author_id: str | None = None


Put = Literal["added", "known", "no_photo", "erased"]


def status(database: Database, entry: Entry) -> Literal["known", "erased"] | None:
    """Why the entry's photos need not be fetched, if they need not."""
    history, event = _history(database, entry)
    # Format 1 had one space of ids, so its erasures may have been meant for an archive.
    older = histories.events_of(database, id_key(history.key)) if entry.source is None else []
    if history.adding(event).is_barred or any(each.log == RELEASED for each in older):
        return "erased"
    query = "SELECT 1 FROM versions WHERE id = ? AND name = ? AND origin = ?"
    return "known" if database.run(query, history.current, entry.revision, entry.origin) else None


def put(
    database: Database,
    entry: Entry,
    hashes: Sequence[str],
    photos: dict[int, Seen],
    urls: Sequence[str | None] = (),
) -> Put:
    """Takes the place of the entry's earlier revision. `urls` is for an entry's several photos."""
    history, event = _history(database, entry)
    database.lock(filter(None, [id_key(history.key), event.author_key]), exclusive=False)
    if reason := status(database, entry):
        return reason
    event = histories.append(database, event)
    version = versions.add(database, event, entry.revision, entry.origin, entry.source or FILES)
    photos = {index: seen for index, seen in photos.items() if not seen.sketch.graphic}
    copies = {index: photo_index.find(database, seen) for index, seen in photos.items()}
    shown = [
        versions.Shown(sha256, urls[at] if urls else None, photos.get(at), copies.get(at, []))
        for at, sha256 in enumerate(hashes)
    ]
    if photos:
        content = versions.Content(
            entry.id, entry.text, entry.provenance, entry.seen_at, shown, True
        )
        versions.fill(database, version, content, {})
    standing.settle_versions(database, history.adding(histories.link(database, event, version)))
    return "added" if photos else "no_photo"


def withdraw(database: Database, source: str | None, entry_id: str) -> bool:
    """Erase an entry until its source gives it again. False if the memory did not have it."""
    return _withdraw(database, entry_key(source, entry_id))


def forget_source(database: Database, source: str, most: int) -> int:
    """Withdraw some of a source's entries, and say how many. It can be imported again."""
    query = f"SELECT key FROM versions WHERE source = ? AND name IS NOT NULL LIMIT {most}"
    database.run("DELETE FROM stories WHERE COALESCE(source, ?) = ?", FILES, source)
    database.run("DELETE FROM sources WHERE name = ?", source)
    database.scrub()
    return sum(_withdraw(database, key) for key in {key for (key,) in database.run(query, source)})


def _withdraw(database: Database, key: str) -> bool:
    history = histories.load(database, key)
    if not history.contents or history.contents[-1].kind == "private":
        return False
    event = histories.append(database, Event.new(key, "private", Stamp()))
    standing.settle_versions(database, history.adding(event))
    return True


def _history(database: Database, entry: Entry) -> tuple[History, Event]:
    key = entry_key(entry.source, entry.id)
    author = entry.author_id and key_of("author", entry.author_id)
    event = Event.new(key, "post", Stamp(at=entry.seen_at), author)
    return histories.load(database, key, author), event
