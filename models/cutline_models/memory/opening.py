"""Opens a photo memory, and checks that this Cutline can use it."""

from cutline_models.errors import SetupError
from cutline_models.memory.database import FORMAT_VERSION, Database
from cutline_models.runtime.checkpoints import digest_of, name_of


def connect(location: str, *, read_only: bool = False, durable: bool = True) -> Database:
    if "://" not in location:
        from cutline_models.memory.sqlite import Sqlite

        return Sqlite(location, read_only, durable)
    if not location.startswith(("postgresql://", "postgres://")):
        raise SetupError("--memory is a folder or a postgresql:// URL")
    from cutline_models.memory.postgres import Postgres

    return Postgres(location, read_only)


def admit(database: Database, backbone: str | None) -> bool:
    """Check that the memory is of this format and backbone. False if there is none.

    With a backbone and the right to write, a missing one is made.
    """
    if backbone and not database.read_only and database.create():
        database.run("INSERT INTO meta VALUES (?, ?)", FORMAT_VERSION, backbone)
    if not database.has_tables():
        return False
    ((version, made_with),) = database.run("SELECT format_version, backbone FROM meta")
    if version != FORMAT_VERSION:
        raise SetupError(
            f"The photo memory has format {version}, and this Cutline reads {FORMAT_VERSION}. "
            "Upgrade Cutline, or give --memory a new place."
        )
    if backbone and digest_of(backbone) != digest_of(made_with):
        raise SetupError(
            f"The photo memory was made with the backbone {made_with}, not {backbone}. Pass "
            f"--backbone {name_of(made_with)}, or give --memory a new place and import your "
            "archives again."
        )
    return True
