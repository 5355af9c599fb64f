"""The search stage: looks photos up in the lasting memory ahead of their turn, in child processes.

The memory's transaction then has only the photos that were added since to look through.
"""

from collections.abc import Sequence
from dataclasses import replace

from cutline_models.copies.messages import Seen
from cutline_models.errors import SetupError, Unavailable
from cutline_models.memory import photo_index
from cutline_models.memory.opening import connect

Photos = dict[int, Seen]


class Searcher:
    def __init__(self, location: str) -> None:
        self._database = connect(location, read_only=True)

    def __call__(self, batch: Sequence[Photos]) -> list[Photos]:
        """If the store fails, the photos go on as they came: the memory deals with it."""
        views = [view for post in batch for seen in post.values() for view in (*seen.others, seen)]
        try:
            with self._database.transaction():
                searches = iter(photo_index.search(self._database, views))
        except (Unavailable, SetupError):
            return list(batch)

        def searched(seen: Seen) -> Seen:
            others = tuple(map(searched, seen.others))
            return replace(seen, others=others, search=next(searches))

        return [{at: searched(seen) for at, seen in post.items()} for post in batch]
