"""Keeps a model's results, so that a repeated claim or photo is computed once."""

import io
import sqlite3
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Input = TypeVar("Input")
Value = TypeVar("Value")
Result = NDArray[Any]


class Cache(Protocol):
    def get(self, key: str) -> Result | None: ...

    def update(self, results: dict[str, Result]) -> None: ...


def cached(
    cache: Cache, inputs: dict[str, Input], compute: Callable[[Sequence[Input]], Iterable[Result]]
) -> dict[str, Result]:
    """The result for each key. All that the cache lacks are computed in one call."""
    results = {key: result for key in inputs if (result := cache.get(key)) is not None}
    if missing := [key for key in inputs if key not in results]:
        computed = compute([inputs[key] for key in missing])
        # A copy, since a row would keep its whole batch in memory.
        fresh = {key: np.array(result) for key, result in zip(missing, computed, strict=True)}
        cache.update(fresh)
        results |= fresh
    return results


class RecentCache(Generic[Value]):
    """In memory, forgetting what was used least recently."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._lock = threading.Lock()
        self._results: OrderedDict[str, Value] = OrderedDict()

    def get(self, key: str) -> Value | None:
        with self._lock:
            if key in self._results:
                self._results.move_to_end(key)
            return self._results.get(key)

    def update(self, results: dict[str, Value]) -> None:
        with self._lock:
            self._results.update(results)
            while len(self._results) > self._size:
                self._results.popitem(last=False)


class DiskCache:
    """For training and evaluation, which go over the same posts many times."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(path, timeout=60)
        self._database.execute(
            "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, npy BLOB)"
        )

    def get(self, key: str) -> Result | None:
        row = self._database.execute("SELECT npy FROM results WHERE key = ?", [key]).fetchone()
        return np.load(io.BytesIO(row[0])) if row else None

    def update(self, results: dict[str, Result]) -> None:
        rows = [(key, _npy(result)) for key, result in results.items()]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?)", rows)


def _npy(result: Result) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, result)
    return buffer.getvalue()
