"""The memory in PostgreSQL, shared by all workers. pgvector's HNSW index finds the near codes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from cutline_models.errors import SetupError, Unavailable
from cutline_models.memory.database import CODE_BITS, TABLES, Row

INDEX = "CREATE INDEX photo_codes ON photos USING hnsw (code bit_hamming_ops)"
_SEARCH_WIDTH = 400
_CONNECTION = {
    "application_name": "cutline",
    "connect_timeout": 10,
    # A server that vanishes without a word is noticed within half a minute.
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
}


class Postgres:
    def __init__(self, url: str, read_only: bool) -> None:
        self.read_only = read_only
        try:
            self._options: dict[str, Any] = {**_CONNECTION, **conninfo_to_dict(url)}
        except psycopg.Error:  # Its message would quote the password.
            raise SetupError(
                "--memory is not like postgresql://USER:PASSWORD@HOST/DATABASE"
            ) from None
        self._connection: psycopg.Connection[Row] | None = None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            if self._connection is None or self._connection.closed:
                self._connection = psycopg.connect(**self._options, autocommit=True)
                self._connection.read_only = self.read_only
                self.run(f"SET hnsw.ef_search = {_SEARCH_WIDTH}")
                # A worker that is frozen must not keep its locks from the others.
                self.run("SET idle_in_transaction_session_timeout = '60s'")
            with self._connection.transaction():
                yield
        except (errors.InsufficientPrivilege, errors.FeatureNotSupported) as error:
            raise SetupError(
                f"PostgreSQL refuses the photo memory: {error.diag.message_primary}. It needs a "
                "database with `CREATE EXTENSION vector`, and the right to create tables in it."
            ) from None
        except (psycopg.OperationalError, psycopg.InternalError, psycopg.IntegrityError) as error:
            # The last is a race with another worker, which the next try will see the end of.
            self.close()
            raise Unavailable(str(error).partition("\n")[0]) from None

    def run(self, statement: str, *values: object) -> list[Row]:
        assert self._connection
        cursor = self._connection.execute(statement.replace("?", "%s").encode(), values)
        return cursor.fetchall() if cursor.rownumber is not None else []

    def create(self) -> bool:
        self.lock(["0"], exclusive=True)
        if self.has_tables():
            return False
        tables = TABLES.format(id="BIGSERIAL PRIMARY KEY", code=f"BIT({CODE_BITS})")
        for statement in ["CREATE EXTENSION IF NOT EXISTS vector", *tables.split(";"), INDEX]:
            self.run(statement)
        return True

    def has_tables(self) -> bool:
        query = "SELECT 1 FROM pg_tables WHERE tablename = 'meta' AND schemaname = current_schema()"
        return bool(self.run(query))

    def code(self, bits: bytes) -> object:
        return f"x{bits.hex()}"

    def nearest(self, bits: bytes, count: int) -> list[int]:
        query = f"SELECT id FROM photos ORDER BY code <~> ?::BIT({CODE_BITS}) LIMIT {count}"
        return [row[0] for row in self.run(query, self.code(bits))]

    def lock(self, keys: Iterable[str], *, exclusive: bool) -> None:
        function = "pg_advisory_xact_lock" if exclusive else "pg_advisory_xact_lock_shared"
        numbers = sorted(int(key[:15], 16) for key in keys)
        self.run(f"SELECT {function}(key) FROM unnest(?::BIGINT[]) AS key", numbers)

    def scrub(self) -> None:
        """Deleted rows stay in the server's files until it vacuums them."""

    def size(self) -> int:
        return int(self.run("SELECT pg_database_size(current_database())")[0][0])

    def close(self) -> None:
        if self._connection:
            self._connection.close()
