"""The search stage: looks photos up in the lasting memory ahead of their turn, in child processes.

The memory's one thread then has only the photos that were added since to look through.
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
        """If the store fails, the photos go on as they came: the memory's thread deals with it."""
        try:
            with self._database.transaction():
                return [{at: self._searched(seen) for at, seen in post.items()} for post in batch]
        except (Unavailable, SetupError):
            return list(batch)

    def _searched(self, seen: Seen) -> Seen:
        others = tuple(map(self._searched, seen.others))
        return replace(seen, search=photo_index.search(self._database, seen), others=others)
