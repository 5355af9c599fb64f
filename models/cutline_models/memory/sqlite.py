"""The memory in a folder: SQLite, with the photos' codes also in RAM for a full scan."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cutline_models.errors import SetupError, Unavailable
from cutline_models.memory.codes import Codes
from cutline_models.memory.database import Row, marks

_PATIENCE_MS = 10_000
_PASSING = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_PROTOCOL")


class Sqlite:
    """Several processes of one machine may have it open."""

    def __init__(self, folder: str | None, read_only: bool) -> None:
        self.read_only = read_only
        self._path = Path(folder or "").expanduser().absolute() / "memory.sqlite"
        # A process that was killed may have left erased rows in the log.
        self.is_scrubbed = read_only or folder is None
        self._codes = Codes()
        try:
            if folder and not read_only:
                self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            mode = "rwc" if not read_only else "ro" if self._path.exists() else "memory"
            self._connection = sqlite3.connect(
                f"{self._path.as_uri()}?mode={mode}" if folder else "",
                timeout=_PATIENCE_MS / 1000,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            self.define("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            if folder and not read_only:
                self.define("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
        except (OSError, sqlite3.Error) as error:
            raise SetupError(f"The photo memory in {folder} cannot be opened: {error}") from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            self.run("BEGIN" if self.read_only else "BEGIN IMMEDIATE")
            yield
            self.run("COMMIT")
            if not self.is_scrubbed:
                self._empty_log()
        except BaseException as error:
            if self._connection.in_transaction:
                self._connection.rollback()
                self._codes = Codes()  # The ids that it had read will be given out again.
            if getattr(error, "sqlite_errorname", "").startswith(_PASSING):
                raise Unavailable(str(error)) from None
            if type(error) in (sqlite3.DatabaseError, sqlite3.OperationalError):
                raise SetupError(f"The photo memory {self._path} is unusable: {error}") from None
            raise

    def run(self, statement: str, *values: object) -> list[Row]:
        return self._connection.execute(statement, values).fetchall()

    def define(self, script: str) -> None:
        typed = script.format(id="INTEGER PRIMARY KEY AUTOINCREMENT", code="BLOB")
        for statement in typed.replace("BYTEA", "BLOB").split(";"):
            self.run(statement)

    def define_photos(self, script: str) -> None:
        # Through this index the codes are read without the sketches that lie between them.
        self.define(f"{script}; CREATE INDEX photo_codes ON photos (id, code)")

    def define_refusal(self, name: str, columns: Iterable[str], message: str) -> None:
        # SQLite has no way to raise in a query, but it quotes a JSON path that it cannot read.
        failing = ", ".join(f"json_extract('0', '{message}') AS {column}" for column in columns)
        self.run(f"CREATE VIEW {name} AS SELECT {failing}")

    def continue_ids(self, table: str) -> None:
        """SQLite does so by itself."""

    def has_older_workers(self) -> bool:
        """SQLite cannot say who has the file open, only that someone does."""
        try:
            self.define("PRAGMA locking_mode = EXCLUSIVE; PRAGMA busy_timeout = 200")
            self.define("BEGIN IMMEDIATE; COMMIT")
        except sqlite3.OperationalError:
            return True
        return False

    def has_tables(self) -> bool:
        return bool(self.run("SELECT 1 FROM sqlite_master WHERE name = 'meta'"))

    def code(self, bits: bytes) -> object:
        return bits

    def nearest(
        self, codes: Sequence[bytes], count: int, within: int = 256, after: int = 0
    ) -> list[list[int]]:
        fresh = "SELECT id, code FROM photos INDEXED BY photo_codes WHERE id > ? LIMIT 50000"
        while rows := self.run(fresh, self._codes.newest):
            self._codes.add(rows)
        while True:
            found = self._codes.nearest(codes, count, within, after)
            gone = {photo for each in found if each for photo in self._missing(each)}
            if not gone:
                return found
            self._codes.drop(gone)

    def _missing(self, photos: list[int]) -> set[int]:
        kept = self.run(f"SELECT id FROM photos WHERE id IN ({marks(photos)})", *photos)
        return set(photos) - {photo for (photo,) in kept}

    def lock(self, keys: Iterable[str], *, exclusive: bool) -> None:
        """A transaction has the whole file to itself."""

    def scrub(self) -> None:
        self.is_scrubbed = False

    def _empty_log(self) -> None:
        """It fails while a reader is on an older snapshot, and must not hold up the posts."""
        self.run("PRAGMA busy_timeout = 20")
        try:
            self.is_scrubbed = not self.run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
        finally:
            self.run(f"PRAGMA busy_timeout = {_PATIENCE_MS}")

    def size(self) -> int:
        return sum(path.stat().st_size for path in self._path.parent.glob(f"{self._path.name}*"))

    def close(self) -> None:
        self._connection.close()
