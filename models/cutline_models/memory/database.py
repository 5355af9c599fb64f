"""The seam between the memory's two stores, SQLite and PostgreSQL."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

CODE_BITS = 1024
USED_BITS = 256
"""The rest of a code is zeros."""

Row = tuple[Any, ...]


class Database(Protocol):
    """One connection, for one thread at a time."""

    read_only: bool

    def transaction(self) -> AbstractContextManager[None]:
        """Raises `Unavailable` for a failure that may pass, having changed nothing."""

    def run(self, statement: str, *values: object) -> list[Row]:
        """`?` stands for each value."""

    def define(self, script: str) -> None:
        """Run statements, in which `{id}` and `{code}` stand for this store's own types."""

    def define_photos(self, script: str) -> None:
        """As `define`, with what this store needs in order to search the photos' codes."""

    def define_refusal(self, name: str, columns: Iterable[str], message: str) -> None:
        """Make a view that fails with this message whenever it is read."""

    def continue_ids(self, table: str) -> None:
        """After rows were inserted with ids of their own."""

    def has_tables(self) -> bool: ...

    def has_older_workers(self) -> bool:
        """Whether an earlier release may have the memory open. Ask outside a transaction."""

    def code(self, bits: bytes) -> object:
        """The value for a photo's `code`."""

    def nearest(
        self, codes: Sequence[bytes], count: int, within: int = 256, after: int = 0
    ) -> list[list[int]]:
        """For each code, the photos whose codes differ in the fewest bits. Some may be gone.

        None differs in more than `within`, and each has an id above `after`.
        """

    def lock(self, keys: Iterable[str], *, exclusive: bool) -> None:
        """Until the transaction ends."""

    def scrub(self) -> None:
        """Have what this transaction deletes overwritten, as far as the store allows."""

    @property
    def is_scrubbed(self) -> bool:
        """False while a reader keeps erased rows in a log. Each transaction tries again."""

    def size(self) -> int: ...

    def close(self) -> None: ...


def marks(values: Iterable[object]) -> str:
    """For `IN (...)`. An empty list matches nothing."""
    return ", ".join("?" for _ in values) or "NULL"
