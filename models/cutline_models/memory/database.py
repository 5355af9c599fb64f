"""The memory's tables, and the seam between its two stores."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any, Protocol

FORMAT_VERSION = 1
CODE_BITS = 1024

Row = tuple[Any, ...]

# Users' text is in bytes, since PostgreSQL's text cannot hold every character.
TABLES = """
CREATE TABLE meta (format_version INTEGER NOT NULL, backbone TEXT NOT NULL);
CREATE TABLE photos (
    id {id}, code {code} NOT NULL, name TEXT NOT NULL,
    pdq BYTEA NOT NULL, embedding BYTEA NOT NULL, sketch BYTEA NOT NULL, points BYTEA NOT NULL);
CREATE TABLE posts (
    id {id}, version TEXT NOT NULL UNIQUE, post_key TEXT NOT NULL, author_key TEXT,
    archived INTEGER NOT NULL, stored_at FLOAT NOT NULL, consulted TEXT NOT NULL,
    post_id BYTEA, caption BYTEA);
CREATE INDEX posts_by_post ON posts (post_key);
CREATE INDEX posts_by_author ON posts (author_key);
CREATE INDEX posts_by_age ON posts (archived, stored_at);
CREATE TABLE uses (
    post BIGINT NOT NULL REFERENCES posts ON DELETE CASCADE, place INTEGER NOT NULL,
    sha256 TEXT NOT NULL, photo BIGINT REFERENCES photos, standing TEXT, seen_at FLOAT,
    PRIMARY KEY (post, place));
CREATE INDEX uses_by_photo ON uses (photo, standing);
CREATE INDEX uses_by_file ON uses (sha256);
CREATE TABLE alerts (
    id TEXT PRIMARY KEY, post_key TEXT NOT NULL, version TEXT NOT NULL, case_id TEXT NOT NULL,
    basis TEXT NOT NULL, raised_at FLOAT NOT NULL, stored_at FLOAT NOT NULL,
    review TEXT, cause TEXT, retracted_at FLOAT);
CREATE INDEX alerts_by_post ON alerts (post_key);
CREATE TABLE erased (key TEXT PRIMARY KEY, erased_at FLOAT NOT NULL);
CREATE TABLE unused_files (sha256 TEXT PRIMARY KEY)
"""


class Database(Protocol):
    """One connection, for one thread at a time."""

    read_only: bool

    def transaction(self) -> AbstractContextManager[None]:
        """Raises `Unavailable` for a failure that may pass, having changed nothing."""

    def run(self, statement: str, *values: object) -> list[Row]:
        """`?` stands for each value."""

    def create(self) -> bool:
        """Make the `TABLES` if they are missing. True if it did."""

    def has_tables(self) -> bool: ...

    def code(self, bits: bytes) -> object:
        """The value for a photo's `code`."""

    def nearest(self, bits: bytes, count: int) -> list[int]:
        """The photos whose codes differ in the fewest bits. Some may be gone."""

    def lock(self, keys: Iterable[str], *, exclusive: bool) -> None:
        """Until the transaction ends."""

    def scrub(self) -> None:
        """Have what this transaction deletes overwritten, as far as the store allows."""

    def size(self) -> int: ...

    def close(self) -> None: ...


def marks(values: Iterable[object]) -> str:
    """For `IN (...)`. An empty list matches nothing."""
    return ", ".join("?" for _ in values) or "NULL"
