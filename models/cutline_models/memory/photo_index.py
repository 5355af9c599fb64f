"""The index of distinct photos: adding one, and finding the copies of one."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cutline_models.copies.messages import Seen, Sketch
from cutline_models.copies.overlap import overlap
from cutline_models.memory.database import CODE_BITS, Database, marks

SHORTLIST = 32
LEAST_COSINE = 0.3
VERIFIED = 6


@dataclass(frozen=True)
class Copy:
    photo: int
    name: str
    """The SHA-256 of the first file that it came in."""
    whole: bool
    same: bool
    """Whether it is the very picture, with no crop and no words or banner on either."""


def add(database: Database, seen: Seen, sha256: str) -> Copy:
    vector = seen.embedding.astype(np.float32)
    ((photo,),) = database.run(
        """INSERT INTO photos (code, name, pdq, embedding, sketch, points)
        VALUES (?, ?, ?, ?, ?, ?) RETURNING id""",
        database.code(code(vector)),
        sha256,
        seen.sketch.pdq,
        np.round(127 * vector / np.abs(vector).max()).astype(np.int8).tobytes(),
        seen.sketch.jpeg,
        seen.sketch.points,
    )
    return Copy(photo, sha256, True, True)


def find(database: Database, seen: Seen) -> list[Copy]:
    """Retrieve by the embedding, then verify by the pixels. The nearest comes first."""
    copies: dict[int, Copy] = {}
    for view in (seen, *seen.others):
        for photo in candidates(database, view.embedding):
            query = "SELECT name, pdq, sketch, points FROM photos WHERE id = ?"
            for name, *known in () if photo in copies else database.run(query, photo):
                if shared := overlap(view.sketch, Sketch(*known)):
                    same = view is seen and shared.is_same
                    copies[photo] = Copy(photo, name, shared.is_whole, same)
    return list(copies.values())


def candidates(database: Database, embedding: NDArray[np.float16]) -> list[int]:
    """The signs of the embedding make a shortlist, and the whole embeddings order it."""
    vector = embedding.astype(np.float32)
    near = database.nearest(code(vector), SHORTLIST)
    rows = database.run(f"SELECT id, embedding FROM photos WHERE id IN ({marks(near)})", *near)
    others = np.frombuffer(b"".join(stored for _, stored in rows), np.int8).reshape(-1, len(vector))
    cosines = (others * vector).sum(1) / np.linalg.norm(others, axis=1)
    return [rows[at][0] for at in np.argsort(-cosines)[:VERIFIED] if cosines[at] > LEAST_COSINE]


def drop_unused(database: Database, photos: Iterable[int]) -> None:
    for photo in photos:
        database.run(
            "DELETE FROM photos WHERE id = ? AND NOT EXISTS (SELECT 1 FROM uses WHERE photo = ?)",
            photo,
            photo,
        )


def code(vector: NDArray[np.float32]) -> bytes:
    return np.packbits(vector[:CODE_BITS] > 0).tobytes().ljust(CODE_BITS // 8, b"\0")
