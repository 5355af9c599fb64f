"""The accounts whose public posts count as archive."""

from collections.abc import Iterable

from cutline_models.memory.database import Database
from cutline_models.memory.history import load
from cutline_models.memory.keys import key_of
from cutline_models.memory.standing import settle_versions


def is_trusted(database: Database, author_key: str | None) -> bool:
    query = "SELECT 1 FROM trusted_authors WHERE key = ?"
    return bool(author_key and database.run(query, author_key))


def trust_only(database: Database, authors: Iterable[str]) -> None:
    """An author's remembered posts gain or lose their standing along with the author."""
    wanted = {key_of("author", author) for author in authors}
    present = {key for (key,) in database.run("SELECT key FROM trusted_authors")}
    database.lock(present - wanted, exclusive=True)
    for author in wanted ^ present:
        if author in wanted:
            database.run("INSERT INTO trusted_authors VALUES (?) ON CONFLICT DO NOTHING", author)
        else:
            database.run("DELETE FROM trusted_authors WHERE key = ?", author)
        for (key,) in database.run("SELECT DISTINCT key FROM history WHERE author_key = ?", author):
            settle_versions(database, load(database, key))
