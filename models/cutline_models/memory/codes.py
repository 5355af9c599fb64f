"""The embedded store's copy in RAM of the photos' codes, which it searches by a full scan."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cutline_models.memory.database import USED_BITS, Row

_BYTES = USED_BITS // 8


class Codes:
    """In the order of their ids."""

    def __init__(self) -> None:
        self.newest = self._count = 0
        self._ids = np.zeros(0, np.int64)
        self._gone = np.zeros(0, bool)
        self._codes = np.zeros((0, _BYTES), np.uint8)

    def add(self, rows: list[Row]) -> None:
        ids, codes = zip(*rows, strict=True)
        end = self._count + len(ids)
        if end > len(self._ids):
            more = 0, len(ids) + end // 4
            self._ids, self._gone = np.pad(self._ids, more), np.pad(self._gone, more)
            self._codes = np.pad(self._codes, [more, (0, 0)])
        self._ids[self._count : end] = ids
        self._codes[self._count : end] = _table(codes)
        self._count, self.newest = end, max(ids)

    def drop(self, ids: set[int]) -> None:
        """A code of zeros is far from every photo's, so it takes no real neighbour's place."""
        places = self._ids[: self._count].searchsorted(list(ids))
        self._gone[places], self._codes[places] = True, 0

    def nearest(
        self, codes: Sequence[bytes], count: int, within: int, after: int
    ) -> list[list[int]]:
        """One pass over the table serves all of the `codes`."""
        start = self._ids[: self._count].searchsorted(after, "right")
        if start == self._count:
            return [[] for _ in codes]
        import faiss  # It takes a quarter of a second, and most commands never search.

        faiss.omp_set_num_threads(1)
        table = self._codes[start : self._count]
        distances, places = faiss.knn_hamming(_table(codes), table, min(count, len(table)))
        places += start
        wanted = (distances <= within) & ~self._gone[places]
        return [self._ids[own[near]].tolist() for own, near in zip(places, wanted, strict=True)]


def _table(codes: Sequence[bytes]) -> NDArray[np.uint8]:
    return np.frombuffer(b"".join(code[:_BYTES] for code in codes), np.uint8).reshape(-1, _BYTES)
