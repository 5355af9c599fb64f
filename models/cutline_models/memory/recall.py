"""Remembering a post, and recalling the earlier uses of its photos."""

import json
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from cutline_models.copies.messages import Seen
from cutline_models.memory import photo_index
from cutline_models.memory.database import Database, marks
from cutline_models.memory.erasure import erased_at
from cutline_models.memory.uses import Origin, Recollection, Use, digest, key_of, version_of
from cutline_schemas.verdict import JudgedPost, Standing

CAPS: dict[Standing, int] = {"post": 8, "archive": 8, "upheld": 32, "overturned": 32}
"""Uses listed for one photo. Of plain posts the earliest stay, and of the others the newest."""

_EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class Sighting:
    post_id: str
    post: JudgedPost
    public: bool
    seen_at: float | None
    """The broker's time. For a post from a file, its own."""
    photos: dict[int, Seen]
    origin: Origin = "post"

    @property
    def version(self) -> str:
        version = version_of(self.post_id, self.post)
        return version if self.origin == "post" else digest(self.origin, version)

    @property
    def keys(self) -> tuple[str, str | None]:
        author = self.post.author_id
        return key_of("post", self.post_id), key_of("author", author) if author else None


def recall(database: Database, sighting: Sighting, remember: bool = True) -> Recollection:
    """A post's first judgement records which uses it consulted, and each later one gets those."""
    writing = remember and not database.read_only
    if writing:
        database.lock(filter(None, sighting.keys), exclusive=False)
        if not sighting.public:
            _withdraw(database, sighting)
    if record := database.run("SELECT consulted FROM posts WHERE version = ?", sighting.version):
        return _recollect(database, json.loads(record[0][0]), erased=False)
    copies = {index: photo_index.find(database, seen) for index, seen in sighting.photos.items()}
    consulted = {
        "uses": _consult(database, sighting, copies) if sighting.origin == "post" else [],
        "names": [(index, each.name) for index in copies if (each := _whole(copies[index]))],
    }
    erased = erased_at(database, sighting.post_id, sighting.post.author_id, sighting.seen_at)
    if writing and erased is None:
        _record(database, sighting, copies, consulted)
    return _recollect(database, consulted, erased is not None)


def is_known(database: Database, sighting: Sighting) -> bool:
    return bool(database.run("SELECT 1 FROM posts WHERE version = ?", sighting.version))


def enlist(database: Database, post: int, standing: Standing) -> None:
    """Put a post on its photos' lists, and take off each list what no longer fits."""
    listed = database.run(
        "UPDATE uses SET standing = ? WHERE post = ? AND photo IS NOT NULL RETURNING photo",
        standing,
        post,
    )
    order = "seen_at NULLS LAST, post" if standing == "post" else "post DESC"
    for (photo,) in set(listed):
        query = f"SELECT post, place FROM uses WHERE photo = ? AND standing = ? ORDER BY {order}"
        for surplus in database.run(query, photo, standing)[CAPS[standing] :]:
            database.run("UPDATE uses SET standing = NULL WHERE post = ? AND place = ?", *surplus)


def _whole(copies: list[photo_index.Copy]) -> photo_index.Copy | None:
    return min((copy for copy in copies if copy.whole), key=lambda copy: copy.photo, default=None)


def _consult(
    database: Database, sighting: Sighting, copies: dict[int, list[photo_index.Copy]]
) -> list[tuple[Any, ...]]:
    consulted = {}
    for index, found in copies.items():
        photos = [copy.photo for copy in found]
        query = f"""
            SELECT post, standing, seen_at, post_key FROM uses JOIN posts ON posts.id = post
            WHERE photo IN ({marks(photos)}) AND standing IN ({marks(CAPS)})
            ORDER BY seen_at NULLS LAST, post"""
        for post, standing, seen_at, key in database.run(query, *photos, *CAPS) if photos else ():
            later = None not in (seen_at, sighting.seen_at) and seen_at > sighting.seen_at
            # A post never conflicts with itself, but a moderator's word on it still holds.
            own = key == sighting.keys[0] and standing in ("post", "archive")
            if not own and not (later and standing == "post"):
                consulted[index, post] = index, post, standing, seen_at
    return list(consulted.values())


def _recollect(database: Database, consulted: dict[str, Any], erased: bool) -> Recollection:
    rows = list({use[1] for use in consulted["uses"]})
    query = f"SELECT id, post_id, caption FROM posts WHERE id IN ({marks(rows)})"
    found = database.run(query, *rows) if rows else []
    texts = {row: (name.decode(), text.decode()) for row, name, text in found if name is not None}
    uses = [
        Use(index, *texts[row], None if at is None else _EPOCH + timedelta(seconds=at), standing)
        for index, row, standing, at in consulted["uses"]
        if row in texts
    ]
    return Recollection(uses, dict(consulted["names"]), erased)


def _record(
    database: Database,
    sighting: Sighting,
    copies: dict[int, list[photo_index.Copy]],
    consulted: dict[str, Any],
) -> None:
    """Of a post that is not public, only hashes are written."""
    since = _supersede(database, sighting)
    if not sighting.post.images:
        return
    words = [sighting.post_id.encode(), sighting.post.text.encode()]
    ((post,),) = database.run(
        """INSERT INTO posts (version, post_key, author_key, archived, stored_at, consulted,
        post_id, caption) VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id""",
        sighting.version,
        *sighting.keys,
        int(sighting.origin != "post"),
        time.time(),
        json.dumps(consulted),
        *(words if sighting.public else [None, None]),
    )
    added: dict[str, photo_index.Copy] = {}
    for index, image in enumerate(sighting.post.images):
        photo, seen = None, sighting.photos.get(index)
        if seen and sighting.public and not seen.sketch.graphic:
            copy = _whole(copies[index]) or added.get(image.sha256)
            added[image.sha256] = copy = copy or photo_index.add(database, seen, image.sha256)
            photo = copy.photo
        times = [at for at in (sighting.seen_at, since.get(photo)) if at is not None]
        row = post, index, image.sha256, photo, min(times, default=None)
        database.run("INSERT INTO uses VALUES (?, ?, ?, ?, NULL, ?)", *row)
    enlist(database, post, sighting.origin)


def _supersede(database: Database, sighting: Sighting) -> dict[int | None, float | None]:
    """An edit takes the place of the post's earlier version, and keeps its photos' dates."""
    archived = sighting.origin != "post"
    return dict(
        database.run(
            """UPDATE uses SET standing = NULL WHERE standing IN (?, ?) AND post IN
            (SELECT id FROM posts WHERE post_key = ? AND archived = ?) RETURNING photo, seen_at""",
            *(("archive", "upheld") if archived else ("post", "post")),
            sighting.keys[0],
            int(archived),
        )
    )


def _withdraw(database: Database, sighting: Sighting) -> None:
    """A post that is no longer public leaves the memory."""
    for (post,) in database.run(
        """UPDATE posts SET post_id = NULL, caption = NULL
        WHERE post_key = ? AND post_id IS NOT NULL RETURNING id""",
        sighting.keys[0],
    ):
        photos = database.run("SELECT photo FROM uses WHERE post = ?", post)
        database.run("UPDATE uses SET photo = NULL, standing = NULL WHERE post = ?", post)
        photo_index.drop_unused(database, (photo for (photo,) in photos if photo))
        database.scrub()
