"""The distinct photos of the memory: adding one, and finding the copies of one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from cutline_models.memory.copies import Overlap, Picture, overlap
from cutline_models.memory.database import CODE_BITS, Database, marks
from cutline_models.memory.sketch import Sketch
from cutline_models.memory.uses import Seen

SHORTLIST = 32
LEAST_COSINE = 0.58
MARGIN = 0.05
"""How far behind the nearest photo that is no copy a candidate may be, and still be looked at."""
MOST_VERIFIED = 6
MOST_MISSES = 3

_picture = lru_cache(256)(Picture)


@dataclass(frozen=True)
class Copy:
    photo: int
    name: str
    """The SHA-256 of the first file that it came in."""
    whole: bool


@dataclass(frozen=True)
class Candidate:
    cosine: float
    photo: int


def add(database: Database, seen: Seen, sha256: str) -> Copy:
    vector = seen.embedding.astype(np.float32)
    ((photo,),) = database.run(
        """INSERT INTO photos (code, name, pdq, embedding, sketch) VALUES (?, ?, ?, ?, ?)
        RETURNING id""",
        database.code(code(vector)),
        sha256,
        seen.sketch.pdq,
        np.round(127 * vector / np.abs(vector).max()).astype(np.int8).tobytes(),
        seen.sketch.jpeg,
    )
    return Copy(photo, sha256, True)


def find(database: Database, seen: Seen) -> list[Copy]:
    """Retrieve by the embedding, then verify by the pixels. The nearest comes first."""
    copies, misses, floor = [], 0, LEAST_COSINE
    for candidate in candidates(database, seen.embedding)[:MOST_VERIFIED]:
        if candidate.cosine < floor or misses == MOST_MISSES:
            break
        query = "SELECT name, pdq, sketch FROM photos WHERE id = ?"
        for name, pdq, jpeg in database.run(query, candidate.photo):
            if shared := _overlap(seen.sketch, Sketch(pdq, jpeg)):
                copies.append(Copy(candidate.photo, name, shared.is_whole))
            else:
                misses, floor = misses + 1, max(floor, candidate.cosine - MARGIN)
    return copies


def candidates(database: Database, embedding: NDArray[np.float16]) -> list[Candidate]:
    """The signs of the embedding make a shortlist, and the whole embeddings order it."""
    vector = embedding.astype(np.float32)
    near = database.nearest(code(vector), SHORTLIST)
    found = []
    for photo, stored in database.run(
        f"SELECT id, embedding FROM photos WHERE id IN ({marks(near)})", *near
    ):
        other = np.frombuffer(stored, np.int8).astype(np.float32)
        found.append(Candidate(float(vector @ other / np.sqrt(other @ other)), photo))
    return sorted(found, key=lambda each: (-each.cosine, each.photo))


def drop_unused(database: Database, photos: Iterable[int]) -> None:
    for photo in photos:
        database.run(
            "DELETE FROM photos WHERE id = ? AND NOT EXISTS (SELECT 1 FROM uses WHERE photo = ?)",
            photo,
            photo,
        )


def code(vector: NDArray[np.float32]) -> bytes:
    return np.packbits(vector[:CODE_BITS] > 0).tobytes().ljust(CODE_BITS // 8, b"\0")


@lru_cache(1024)
def _overlap(new: Sketch, known: Sketch) -> Overlap | None:
    return overlap(_picture(new), _picture(known))
