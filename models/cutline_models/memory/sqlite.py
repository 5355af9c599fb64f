"""The memory in a folder: SQLite, with the photos' codes also in RAM for a full scan."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from cutline_models.errors import SetupError, Unavailable
from cutline_models.memory.database import CODE_BITS, TABLES, Row, marks

_WORDS = CODE_BITS // 64
_PASSING = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_PROTOCOL")


class Sqlite:
    """Several processes of one machine may have it open."""

    def __init__(self, folder: str, read_only: bool, durable: bool) -> None:
        self.read_only = read_only
        self._path = Path(folder).expanduser().absolute() / "memory.sqlite"
        self._scrubbing = False
        self._codes = _Codes()
        try:
            if not read_only:
                self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            mode = "rwc" if not read_only else "ro" if self._path.exists() else "memory"
            self._connection = sqlite3.connect(
                f"{self._path.as_uri()}?mode={mode}",
                timeout=10,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            if not read_only:
                self.run("PRAGMA journal_mode = WAL")
            for setting in (
                "foreign_keys = ON",
                "secure_delete = ON",
                f"synchronous = {2 * durable}",
            ):
                self.run(f"PRAGMA {setting}")
        except (OSError, sqlite3.Error) as error:
            raise SetupError(f"The photo memory in {folder} cannot be opened: {error}") from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            self.run("BEGIN" if self.read_only else "BEGIN IMMEDIATE")
            yield
            self.run("COMMIT")
            if self._scrubbing:
                self._scrubbing = False
                self.run("PRAGMA wal_checkpoint(TRUNCATE)")
        except BaseException as error:
            if self._connection.in_transaction:
                self._connection.rollback()
                self._codes = _Codes()  # The ids that it had read will be given out again.
            if getattr(error, "sqlite_errorname", "").startswith(_PASSING):
                raise Unavailable(str(error)) from None
            if type(error) in (sqlite3.DatabaseError, sqlite3.OperationalError):
                raise SetupError(f"The photo memory {self._path} is unusable: {error}") from None
            raise

    def run(self, statement: str, *values: object) -> list[Row]:
        return self._connection.execute(statement, values).fetchall()

    def create(self) -> bool:
        if self.has_tables():
            return False
        tables = TABLES.format(id="INTEGER PRIMARY KEY AUTOINCREMENT", code="BLOB")
        # Through this index the codes are read without the sketches that lie between them.
        for statement in [*tables.split(";"), "CREATE INDEX photo_codes ON photos (id, code)"]:
            self.run(statement.replace("BYTEA", "BLOB"))
        return True

    def has_tables(self) -> bool:
        return bool(self.run("SELECT 1 FROM sqlite_master WHERE name = 'meta'"))

    def code(self, bits: bytes) -> object:
        return bits

    def nearest(self, bits: bytes, count: int) -> list[int]:
        fresh = "SELECT id, code FROM photos INDEXED BY photo_codes WHERE id > ? LIMIT 50000"
        while rows := self.run(fresh, self._codes.newest):
            self._codes.add(rows)
        while True:
            found = self._codes.nearest(bits, count)
            kept = self.run(f"SELECT id FROM photos WHERE id IN ({marks(found)})", *found)
            if len(kept) == len(found):
                return found
            self._codes.drop(set(found) - {row[0] for row in kept})

    def lock(self, keys: Iterable[str], *, exclusive: bool) -> None:
        """A transaction has the whole file to itself."""

    def scrub(self) -> None:
        self._scrubbing = True

    def size(self) -> int:
        return sum(path.stat().st_size for path in self._path.parent.glob(f"{self._path.name}*"))

    def close(self) -> None:
        self._connection.close()


class _Codes:
    """One row for each 64 bits, so that a scan is a few long passes."""

    def __init__(self) -> None:
        self.newest = self._count = 0
        self._table = np.zeros((1 + _WORDS, 0), np.uint64)

    def add(self, rows: list[Row]) -> None:
        ids, codes = zip(*rows, strict=True)
        end = self._count + len(ids)
        if end > self._table.shape[1]:
            self._table = np.pad(self._table[:, : self._count], [(0, 0), (0, len(ids) + end // 4)])
        self._table[0, self._count : end] = ids
        words = np.frombuffer(b"".join(codes), np.uint64).reshape(-1, _WORDS)
        self._table[1:, self._count : end] = words.T
        self._count, self.newest = end, max(ids)

    def drop(self, ids: set[int]) -> None:
        for column in np.flatnonzero(np.isin(self._table[0, : self._count], list(ids)))[::-1]:
            self._count -= 1
            self._table[:, column] = self._table[:, self._count]

    def nearest(self, bits: bytes, count: int) -> list[int]:
        ids, *rows = self._table[:, : self._count]
        if len(ids) > count:
            distances = np.zeros(len(ids), np.uint16)
            for row, word in zip(rows, np.frombuffer(bits, np.uint64), strict=True):
                distances += np.bitwise_count(row ^ word)
            ids = ids[distances.argpartition(count)[:count]]
        return list(map(int, ids))
