"""What a memory holds."""

from pydantic import BaseModel

from cutline_models.memory.database import Database


class Stats(BaseModel):
    format_version: int
    backbone: str
    photos: int
    posts: int
    archived: int
    alerts: int
    upheld: int
    overturned: int
    erased: int
    bytes: int


def stats(database: Database) -> Stats:
    counted = {
        "photos": "COUNT(*) FROM photos",
        "posts": "COUNT(DISTINCT post_key) FROM posts WHERE archived = 0 AND post_id IS NOT NULL",
        "archived": "COUNT(DISTINCT post_key) FROM posts WHERE archived = 1",
        "alerts": "COUNT(*) FROM alerts",
        "upheld": "COUNT(*) FROM alerts WHERE review = 'upheld'",
        "overturned": "COUNT(*) FROM alerts WHERE review = 'overturned'",
        "erased": "COUNT(*) FROM erased",
        "format_version": "format_version FROM meta",
        "backbone": "backbone FROM meta",
    }
    found = {name: database.run(f"SELECT {query}")[0][0] for name, query in counted.items()}
    return Stats(**found, bytes=database.size())
