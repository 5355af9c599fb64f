"""The index of distinct photos: adding one, finding the copies of one, and embedding them anew."""

import hashlib
import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cutline_models.copies.messages import Overlap, Search, Seen, Sketch
from cutline_models.copies.overlap import overlap
from cutline_models.memory.database import CODE_BITS, USED_BITS, Database, marks
from cutline_models.runtime.cache import RecentCache
from cutline_models.runtime.checkpoints import digest_of

SHORTLIST = 64
LEEWAY = 14
"""How many more of two codes' bits may differ than their cosine leads one to expect."""
LEAST_COSINE = 0.3
VERIFIED = 6
IN_FLIGHT = 1024
"""PostgreSQL's transactions commit out of order, so a search may miss some of the latest ids."""

_overlaps: RecentCache[tuple[Overlap | None]] = RecentCache(20_000)


@dataclass(frozen=True)
class Copy:
    photo: int
    name: str
    """The SHA-256 of the first file that it came in."""
    whole: bool
    same: bool
    """Whether it is the very picture, with no crop and no words or banner on either."""


def add(database: Database, seen: Seen, sha256: str) -> Copy:
    ((photo,),) = database.run(
        """INSERT INTO photos (code, embedding, finder, name, pdq, sketch, points)
        VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id""",
        *_indexed(database, seen.embedding, seen.finder),
        sha256,
        seen.sketch.pdq,
        seen.sketch.jpeg,
        seen.sketch.points,
    )
    return Copy(photo, sha256, True, True)


def find(database: Database, seen: Seen) -> list[Copy]:
    """Retrieve by the embedding, then verify by the pixels.

    What a `search` has covered is not done again: that leaves the photos added since.
    """
    copies: dict[int, Copy] = {}
    for view in (seen, *seen.others):
        examined = _examine(database, view, candidates(database, view))
        shared = {photo: each for photo, each in examined.items() if each}
        query = f"SELECT id, name FROM photos WHERE id IN ({marks(shared)}) ORDER BY id"
        for photo, name in database.run(query, *shared) if shared else ():
            same = view is seen and shared[photo].is_same
            copies.setdefault(photo, Copy(photo, name, shared[photo].is_whole, same))
    return list(copies.values())


def search(database: Database, views: Sequence[Seen]) -> list[Search]:
    """Most of `find`'s work, which another process can do ahead of it and out of turn."""
    ((newest,),) = database.run("SELECT MAX(id) FROM photos")
    covered, searches = max((newest or 0) - IN_FLIGHT, 0), []
    codes = [code(view.embedding) for view in views]
    shortlists = database.nearest(codes, SHORTLIST, _within(LEAST_COSINE)) if views else []
    for view, shortlist in zip(views, shortlists, strict=True):
        nearest = _ranked(database, view, shortlist, LEAST_COSINE)
        to_beat = min(nearest.values()) if len(nearest) == VERIFIED else 0
        searches.append(Search(covered, _examine(database, view, nearest), to_beat))
    return searches


def _examine(database: Database, view: Seen, photos: Iterable[int]) -> dict[int, Overlap | None]:
    examined = dict(view.search.examined)
    for photo in photos:
        query = "SELECT pdq, sketch, points FROM photos WHERE id = ?"
        for known in () if photo in examined else database.run(query, photo):
            examined[photo] = _verify(view.sketch, Sketch(*known))
    return examined


def _verify(new: Sketch, known: Sketch) -> Overlap | None:
    """A viral file is compared with each known photo once."""
    key = hashlib.sha256(new.jpeg + new.points + known.jpeg + known.points).hexdigest()
    if not (result := _overlaps.get(key)):
        _overlaps.update({key: (result := (overlap(new, known),))})
    return result[0]


def candidates(database: Database, view: Seen) -> dict[int, float]:
    """The nearest photos' cosines. The signs of the embedding make the shortlist."""
    least, covered = max(LEAST_COSINE, view.search.to_beat), view.search.covered
    count = SHORTLIST // 4 if covered else SHORTLIST  # Few photos are left.
    (near,) = database.nearest([code(view.embedding)], count, _within(least), covered)
    return _ranked(database, view, near, least)


def _within(cosine: float) -> int:
    return round(USED_BITS * math.acos(min(cosine, 1)) / math.pi) + LEEWAY


def _ranked(database: Database, view: Seen, near: list[int], least: float) -> dict[int, float]:
    if not near:
        return {}
    vector = view.embedding.astype(np.float32)
    query = f"SELECT id, finder, embedding FROM photos WHERE id IN ({marks(near)})"
    finder = digest_of(view.finder)
    rows = [row for row in database.run(query, *near) if row[1] == finder]
    others = np.frombuffer(b"".join(row[2] for row in rows), np.int8).reshape(-1, len(vector))
    cosines = (others * vector).sum(1) / np.linalg.norm(others, axis=1)
    best = np.argsort(-cosines)[:VERIFIED]
    return {rows[at][0]: float(cosines[at]) for at in best if cosines[at] >= least}


def drop_unused(database: Database, photos: Iterable[int]) -> None:
    for photo in photos:
        database.run(
            "DELETE FROM photos WHERE id = ? AND NOT EXISTS (SELECT 1 FROM uses WHERE photo = ?)",
            photo,
            photo,
        )


def other_finders(database: Database, finder: str) -> list[str | None]:
    """Some of the other models that embedded photos here. None stands for a backbone."""
    found = []
    for condition in ("IS NULL", "< ?", "> ?"):  # Unlike `<> ?`, each is one step into the index.
        query = f"SELECT finder FROM photos WHERE finder {condition} ORDER BY finder LIMIT 1"
        found += database.run(query, *[digest_of(finder)] * condition.count("?"))
    return [other for (other,) in found]


def count_by(database: Database, finder: str | None) -> int:
    condition, values = _made_by(finder)
    return int(database.run(f"SELECT COUNT(*) FROM photos WHERE {condition}", *values)[0][0])


def sketches_by(database: Database, finder: str | None, count: int) -> dict[int, Sketch]:
    """From a random place on, so that several workers share the photos without any lock."""
    condition, values = _made_by(finder)
    rows, order = f"FROM photos WHERE {condition}", "ORDER BY finder {0}, id {0}"
    ends = [
        photo
        for way in ("ASC", "DESC")
        for (photo,) in database.run(f"SELECT id {rows} {order.format(way)} LIMIT 1", *values)
    ]
    if not ends:
        return {}
    start = random.randint(min(ends), max(ends))
    query = f"SELECT id, pdq, sketch, points {rows} AND id >= ? {order.format('ASC')} LIMIT {count}"
    return {photo: Sketch(*known) for photo, *known in database.run(query, *values, start)}


def set_embeddings(
    database: Database, photos: Sequence[tuple[int, NDArray[np.float16]]], finder: str
) -> None:
    for photo, embedding in photos:
        query = "UPDATE photos SET code = ?, embedding = ?, finder = ? WHERE id = ?"
        database.run(query, *_indexed(database, embedding, finder), photo)


def _made_by(finder: str | None) -> tuple[str, list[str]]:
    return ("finder IS NULL", []) if finder is None else ("finder = ?", [finder])


def _indexed(database: Database, embedding: NDArray[np.float16], finder: str) -> list[object]:
    vector = embedding.astype(np.float32)
    rounded = np.round(127 * vector / np.abs(vector).max()).astype(np.int8)
    return [database.code(code(vector)), rounded.tobytes(), digest_of(finder)]


def code(vector: NDArray[np.floating]) -> bytes:
    return np.packbits(vector[:CODE_BITS] > 0).tobytes().ljust(CODE_BITS // 8, b"\0")
