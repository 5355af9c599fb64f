"""The memory in PostgreSQL, shared by all workers. pgvector's HNSW index finds the near codes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from cutline_models.errors import SetupError, Unavailable
from cutline_models.memory.database import CODE_BITS, Row
from cutline_models.memory.tables import FORMAT_VERSION

INDEX = "CREATE INDEX photo_codes ON photos USING hnsw (code bit_hamming_ops)"
# For one transaction, since a pooler such as PgBouncer keeps no session's settings. The timeout
# keeps a frozen worker from holding its locks.
_SETTINGS = """SELECT set_config('hnsw.ef_search', '400', true),
    set_config('idle_in_transaction_session_timeout', '60s', true)"""
_TYPES = {"archived": "INTEGER", "stored_at": "FLOAT"}
_CONNECTION = {
    "application_name": f"cutline, format {FORMAT_VERSION}",
    "connect_timeout": 10,
    # A server that vanishes without a word is noticed within half a minute.
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
}


class Postgres:
    is_scrubbed = True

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
                self._connection = self._connect()
            with self._connection.transaction():
                self.run(_SETTINGS)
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

    def _connect(self) -> psycopg.Connection[Row]:
        # Prepared statements are off, since a pooler may give each transaction another server.
        connection = psycopg.connect(**self._options, autocommit=True, prepare_threshold=None)
        connection.read_only = self.read_only
        return connection

    def define(self, script: str) -> None:
        typed = script.format(id="BIGSERIAL PRIMARY KEY", code=f"BIT({CODE_BITS})")
        for statement in typed.split(";"):
            self.run(statement)

    def define_photos(self, script: str) -> None:
        self.define(f"CREATE EXTENSION IF NOT EXISTS vector; {script}; {INDEX}")

    def define_refusal(self, name: str, columns: Iterable[str], message: str) -> None:
        self.run(
            f"""CREATE OR REPLACE FUNCTION refuse() RETURNS TEXT IMMUTABLE LANGUAGE plpgsql AS
            $$ BEGIN RAISE insufficient_privilege USING MESSAGE = '{message}'; END $$"""
        )
        typed = (f"refuse()::{_TYPES.get(column, 'TEXT')} AS {column}" for column in columns)
        self.run(f"CREATE VIEW {name} AS SELECT {', '.join(typed)}")

    def continue_ids(self, table: str) -> None:
        self.run(f"SELECT setval('{table}_id_seq', MAX(id)) FROM {table}")

    def has_older_workers(self) -> bool:
        with self.transaction():
            query = """SELECT 1 FROM pg_stat_activity WHERE datname = current_database()
                AND application_name = 'cutline'"""
            return bool(self.run(query))

    def has_tables(self) -> bool:
        query = "SELECT 1 FROM pg_tables WHERE tablename = 'meta' AND schemaname = current_schema()"
        return bool(self.run(query))

    def code(self, bits: bytes) -> object:
        return f"x{bits.hex()}"

    def nearest(
        self, codes: Sequence[bytes], count: int, within: int = 256, after: int = 0
    ) -> list[list[int]]:
        # The few photos after an id are read by the key: `+ 0` keeps the graph out of the plan.
        distance = f"(code <~> ?::BIT({CODE_BITS})){' + 0' if after else ''}"
        among = f"WHERE id > {after:d}" if after else ""
        query = f"SELECT id, {distance} FROM photos {among} ORDER BY 2 LIMIT {count}"
        found = (self.run(query, self.code(bits)) for bits in codes)
        return [[photo for photo, apart in rows if apart <= within] for rows in found]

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
