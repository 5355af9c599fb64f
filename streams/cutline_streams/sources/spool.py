"""Holds a source's stories on disk until all are read, since later ones correct earlier ones."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

from cutline_streams.sources.names import host_of
from cutline_streams.sources.reviews import merged
from cutline_streams.sources.stories import Story


class Spool:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._rows = sqlite3.connect("", check_same_thread=False)
        self._rows.execute("CREATE TABLE stories (key BLOB, site TEXT, rank FLOAT, story BLOB)")
        self._count = 0

    def add(self, story: Story) -> None:
        """Of two versions with the same time, a feed has the newer first, and a log has it last."""
        self._count += 1
        rank = -self._count if story.kind == "article" else self._count
        row = story.key.encode(errors="replace"), host_of(story.page), rank, pickle.dumps(story)
        self._rows.execute("INSERT INTO stories VALUES (?, ?, ?, ?)", row)

    def latest(self) -> Iterator[Story]:
        """Each story once. Sites take turns, so that a slow one does not hold up the others."""
        self._rows.execute("CREATE INDEX by_key ON stories (key)")
        rows = self._rows.execute(
            """SELECT key, story FROM (
                SELECT key, min(rowid) AS first,
                    row_number() OVER (PARTITION BY min(site) ORDER BY min(rowid)) AS turn
                FROM stories GROUP BY key
            ) CROSS JOIN stories USING (key) ORDER BY turn, first, rank"""
        )
        with closing(self._rows):
            for _, group in groupby(rows, lambda row: row[0]):
                versions = sorted((pickle.loads(row[1]) for row in group), key=_recency)
                is_review = all(version.kind == "review" for version in versions)
                yield merged(versions) if is_review else versions[-1]


def _recency(story: Story) -> tuple[float, bool]:
    """A withdrawal beats a version of its own time, and one without a time beats them all."""
    is_withdrawal = not story.items and not story.post
    return story.updated or (float("inf") if is_withdrawal else 0), is_withdrawal
