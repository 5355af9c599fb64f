"""What a memory holds."""

from pydantic import BaseModel

from cutline_models.memory.database import Database

_STANDING = "FROM versions WHERE standing IS NOT NULL"
_COUNTED = {
    "format_version": "format_version FROM meta",
    "photos": "COUNT(*) FROM photos",
    "posts": "COUNT(DISTINCT key) FROM versions WHERE source IS NULL AND post_id IS NOT NULL",
    "archived": f"COUNT(*) {_STANDING} AND source IS NOT NULL",
    "trusted_authors": "COUNT(*) FROM trusted_authors",
    "trusted_posts": f"COUNT(*) {_STANDING} AND source IS NULL AND standing = 'archive'",
    "alerts": "COUNT(*) FROM ledger WHERE basis IS NOT NULL",
    "upheld": f"COUNT(*) {_STANDING} AND source IS NULL AND standing = 'upheld'",
    "overturned": f"COUNT(*) {_STANDING} AND standing = 'overturned'",
    "erased": "COUNT(DISTINCT key) FROM history WHERE kind IN ('deletion', 'erasure')",
    "to_judge_again": "COUNT(*) FROM pending",
}


class Stats(BaseModel):
    format_version: int
    photos: int
    posts: int
    archived: int
    sources: dict[str, int]
    """The archived entries, by source."""
    trusted_authors: int
    trusted_posts: int
    alerts: int
    upheld: int
    overturned: int
    erased: int
    to_judge_again: int
    bytes: int


def stats(database: Database) -> Stats:
    found = {name: database.run(f"SELECT {query}")[0][0] for name, query in _COUNTED.items()}
    query = f"SELECT source, COUNT(*) {_STANDING} AND source IS NOT NULL GROUP BY source ORDER BY 1"
    return Stats(**found, sources=dict(database.run(query)), bytes=database.size())


def has_trusted(database: Database) -> bool:
    query = "SELECT 1 FROM versions WHERE standing IN ('archive', 'upheld') LIMIT 1"
    return bool(database.run(query))
