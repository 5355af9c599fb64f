"""Stores a version's words and photos, and takes them out again."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from cutline_models.copies.messages import Seen
from cutline_models.memory import photo_index
from cutline_models.memory.database import Database
from cutline_models.memory.history import Event
from cutline_models.memory.keys import id_key
from cutline_models.memory.photo_index import Copy
from cutline_models.memory.uses import Origin, Provenance


@dataclass(frozen=True)
class Shown:
    """One of a version's photos."""

    sha256: str
    url: str | None
    seen: Seen | None
    """None if the file shows nothing."""
    copies: Sequence[Copy]


@dataclass(frozen=True)
class Content:
    post_id: str
    caption: str
    provenance: Provenance
    seen_at: float | None
    photos: Sequence[Shown]
    exact: bool
    """Whether its photos stay apart from copies that have other words on them."""


def add(
    database: Database, event: Event, name: str, origin: Origin = "post", source: str | None = None
) -> int:
    """A version that holds only hashes."""
    ((version,),) = database.run(
        """INSERT INTO versions (key, number, id_key, author_key, source, origin, name, stored_at)
        VALUES (?, (SELECT COALESCE(MAX(number) + 1, 0) FROM versions WHERE key = ?),
        ?, ?, ?, ?, ?, ?) RETURNING id""",
        *(event.key, event.key, id_key(event.key), event.author_key),
        *(source, origin, name, time.time()),
    )
    return int(version)


def fill(database: Database, version: int, content: Content, since: dict[int, float]) -> None:
    """`since` has the times at which the post's earlier versions showed each photo."""
    stated = {name: value for name, value in asdict(content.provenance).items() if value}
    database.run(
        "UPDATE versions SET post_id = ?, caption = ?, provenance = ? WHERE id = ?",
        *(content.post_id.encode(), content.caption.encode(), json.dumps(stated).encode(), version),
    )
    added: dict[str, int] = {}
    for image, shown in enumerate(content.photos):
        photo = added.get(shown.sha256)
        if not photo and shown.seen and not shown.seen.sketch.graphic:
            added[shown.sha256] = photo = _photo(database, shown, shown.seen, content.exact)
        times = [at for at in (content.seen_at, since.get(photo or 0)) if at is not None]
        database.run(
            "INSERT INTO uses VALUES (?, ?, ?, ?, ?, NULL, ?)",
            *(version, image, shown.sha256, shown.url and shown.url.encode(), photo),
            min(times, default=None),
        )


def first_shown(database: Database, key: str) -> dict[int, float]:
    """An edit keeps its photos' dates."""
    return dict(
        database.run(
            """SELECT photo, MIN(seen_at) FROM uses JOIN versions ON versions.id = version
            WHERE key = ? GROUP BY photo""",
            key,
        )
    )


def whole_copy(copies: Sequence[Copy]) -> Copy | None:
    return min((copy for copy in copies if copy.whole), key=lambda copy: copy.photo, default=None)


def set_standing(
    database: Database, version: int, standing: str | None, review: int | None
) -> None:
    query = "UPDATE versions SET standing = ?, review = ? WHERE id = ?"
    database.run(query, standing, review, version)
    query = "UPDATE uses SET standing = ? WHERE version = ? AND photo IS NOT NULL"
    database.run(query, standing, version)


def strip(database: Database, version: int, *, keep_case: bool = False) -> None:
    """Erase a version's id, author, addresses and files. Only a case keeps words and sketches."""
    uses = database.run("SELECT photo, sha256 FROM uses WHERE version = ?", version)
    database.run(
        f"""UPDATE versions SET name = NULL, post_id = NULL, provenance = NULL
        {"" if keep_case else ", caption = NULL"} WHERE id = ?""",
        version,
    )
    database.run("DELETE FROM recalls WHERE version = ?", version)
    if keep_case:
        database.run("UPDATE uses SET sha256 = NULL, url = NULL WHERE version = ?", version)
    else:
        database.run("DELETE FROM uses WHERE version = ?", version)
        photo_index.drop_unused(database, (photo for photo, _ in uses if photo))
    for sha256 in {sha256 for _, sha256 in uses if sha256}:
        database.run("INSERT INTO unused_files VALUES (?) ON CONFLICT DO NOTHING", sha256)
    database.scrub()


def _photo(database: Database, shown: Shown, seen: Seen, exact: bool) -> int:
    alike = [copy for copy in shown.copies if copy.same or not exact]
    photo = (whole_copy(alike) or photo_index.add(database, seen, shown.sha256)).photo
    for other in {copy.photo for copy in shown.copies} - {photo}:
        query = "INSERT INTO related_photos VALUES (?, ?), (?, ?) ON CONFLICT DO NOTHING"
        database.run(query, photo, other, other, photo)
    return photo
