"""Opens a photo memory, and brings it to the format that this Cutline uses."""

from contextlib import closing

import structlog

from cutline_models.errors import SetupError
from cutline_models.memory import tables
from cutline_models.memory.database import Database
from cutline_models.memory.migrations import migrate

log = structlog.get_logger()

_FORMAT = "SELECT format_version FROM meta"


class Outdated(Exception):
    """The memory has an earlier format."""


def connect(location: str | None, *, read_only: bool = False) -> Database:
    """With no location, a memory that has no name on the disk and ends with the process."""
    if location is None or "://" not in location:
        from cutline_models.memory.sqlite import Sqlite

        return Sqlite(location, read_only)
    if not location.startswith(("postgresql://", "postgres://")):
        raise SetupError("--memory is a folder or a postgresql:// URL")
    from cutline_models.memory.postgres import Postgres

    return Postgres(location, read_only)


def admit(database: Database, create: bool) -> bool:
    """Make the memory or migrate it, as it needs. False if there is none.

    Raises `Outdated` for one that needs a migration, if this connection cannot write.
    """
    if not database.read_only and format_of(database) != tables.FORMAT_VERSION:
        database.lock(["0"], exclusive=True)  # Of the workers that start together, one does it.
    version = format_of(database)
    if version is None:
        if database.read_only or not create:
            return False
        database.define_photos(tables.PHOTOS)
        database.define(tables.POSTS)
        database.run("INSERT INTO meta VALUES (?, '')", tables.FORMAT_VERSION)
    elif version < tables.FORMAT_VERSION:
        if database.read_only:
            raise Outdated
        log.info("migrating the photo memory", old=version, new=tables.FORMAT_VERSION)
        migrate(database, version)
    require_format(database)
    return True


def migrate_unless_in_use(location: str | None) -> None:
    """For a command that only reads, such as a shadow. It must not stop the live workers."""
    with closing(connect(location)) as database:
        if database.has_older_workers():
            raise SetupError(
                "The photo memory has an earlier format, and an older Cutline has it open. "
                "Upgrade the workers first, or give --memory a copy."
            )
        with database.transaction():
            admit(database, create=False)


def format_of(database: Database) -> int | None:
    return database.run(_FORMAT)[0][0] if database.has_tables() else None


def require_format(database: Database) -> None:
    """In each transaction, so that a worker stops once a newer one has migrated the memory."""
    if (version := database.run(_FORMAT)[0][0]) != tables.FORMAT_VERSION:
        raise SetupError(
            f"The photo memory has format {version}, and this Cutline reads "
            f"{tables.FORMAT_VERSION}. Upgrade Cutline, or give --memory a new place."
        )
