"""What the memory keeps about its sources: how far each was read, and each story's fate."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from cutline_models.copies.messages import Seen
from cutline_models.memory import archive
from cutline_models.memory.archive import Entry
from cutline_models.memory.database import Database, marks

MOST_SHARERS = 2
"""A preview image that more of a source's stories show is the site's default."""


@dataclass(frozen=True)
class Progress:
    """Of one source. Times are in epoch seconds."""

    reading: str = ""
    """A hash of the options with which it was last read to its end."""
    validators: dict[str, str] = field(default_factory=dict)
    """The headers that make the next request conditional."""
    read_at: float | None = None
    newest: float | None = None
    retry_at: float | None = None
    """When the first of its failed stories is due to be tried again."""


@dataclass(frozen=True)
class Record:
    """What became of one story."""

    source: str | None
    revision: str = ""
    updated: float | None = None
    entries: dict[str, str] = field(default_factory=dict)
    """Each stored entry's origin and a hash of its words, by its id."""
    outcomes: list[str] = field(default_factory=list)
    is_withdrawn: bool = False
    failing_since: float | None = None
    retry_at: float | None = None
    lead_photo: str | None = None
    """The hash of its preview image, if that stands in for its photo."""


class Addition(NamedTuple):
    entry: Entry
    hashes: Sequence[str]
    photos: dict[int, Seen]
    urls: Sequence[str | None]


def progress(database: Database, source: str) -> Progress:
    rows = database.run("SELECT state FROM sources WHERE name = ?", source)
    return Progress(**json.loads(rows[0][0])) if rows else Progress()


def save_progress(database: Database, source: str, state: Progress) -> None:
    query = "INSERT INTO sources VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET state = ?"
    database.run(query, source, _encoded(state), _encoded(state))


def record(database: Database, key: str) -> Record | None:
    rows = database.run("SELECT state FROM stories WHERE key = ?", key)
    return Record(**json.loads(rows[0][0])) if rows else None


def has_all(database: Database, keys: Sequence[str]) -> bool:
    query = f"SELECT COUNT(*) FROM stories WHERE key IN ({marks(keys)})"
    return bool(database.run(query, *keys)[0][0] == len(set(keys)))


def settle(
    database: Database,
    key: str,
    new: Record,
    additions: Sequence[Addition],
    parts: dict[str, str],
) -> list[str]:
    """Store a story's entries, withdraw those that it no longer has, and give the outcomes.

    `parts` has the keys of those entries that their source can also withdraw one by one.
    """
    database.lock([key, *filter(None, [new.lead_photo])], exclusive=True)
    old, entries, outcomes = record(database, key), dict(new.entries), list(new.outcomes)
    is_default = _withdraw_default_image(database, key, new)
    for addition in additions:
        name = addition.entry.id
        part = record(database, parts[name]) if name in parts else None
        if is_default and new.lead_photo in addition.hashes:
            outcome = "logo"
        elif part and part.is_withdrawn:
            outcome = "known"
        else:
            outcome = archive.put(database, *addition)
        outcomes.append(outcome)
        if outcome not in ("added", "known") or (part and part.is_withdrawn):
            entries.pop(name, None)
        elif name in parts and not part:
            _save(database, parts[name], Record(new.source, entries={name: entries[name]}))
    _save(database, key, replace(new, entries=entries, outcomes=outcomes))
    for name in old.entries if old else ():
        if old and (name not in entries or old.source != new.source):
            is_gone = archive.withdraw(database, old.source, name)
            outcomes += ["withdrawn"] * (is_gone and name not in entries)
    return outcomes


def _withdraw_default_image(database: Database, key: str, new: Record) -> bool:
    """Whether the story's preview is its site's default. If so, it leaves the earlier ones too."""
    query = (
        "SELECT key, state FROM stories WHERE source = ? AND lead_photo = ? AND key <> ? LIMIT ?"
    )
    values = new.source, new.lead_photo, key, MOST_SHARERS + 1
    sharers = database.run(query, *values) if new.lead_photo else []
    if len(sharers) < MOST_SHARERS:
        return False
    for other, state in sharers:
        if (sharer := Record(**json.loads(state))).entries:
            for name in sharer.entries:
                archive.withdraw(database, sharer.source, name)
            _save(database, other, replace(sharer, entries={}, outcomes=["logo"]))
    return True


def _save(database: Database, key: str, state: Record) -> None:
    database.run(
        """INSERT INTO stories VALUES (?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET
        source = excluded.source, lead_photo = excluded.lead_photo, state = excluded.state""",
        *(key, state.source, state.lead_photo, _encoded(state)),
    )


def _encoded(state: Any) -> bytes:
    return json.dumps(asdict(state)).encode()
