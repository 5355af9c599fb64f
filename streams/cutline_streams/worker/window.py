"""Decides which offsets may be committed: those before the oldest unfinished record."""

from collections import OrderedDict
from collections.abc import Hashable
from itertools import islice
from typing import Generic, TypeVar

Partition = TypeVar("Partition", bound=Hashable)


class Window(Generic[Partition]):
    """The records of one assignment that were fetched and may not yet be committed.

    Posts finish in any order, and a partition advances only over its finished prefix. Offsets
    need not be consecutive, so transactions and compaction cause no stall.

    >>> window = Window()
    >>> for offset in (3, 4, 9):
    ...     window.open("p", offset)
    >>> window.finish("p", 9); window.finish("p", 3); window.positions
    {'p': 4}
    >>> window.finish("p", 4); window.positions
    {'p': 10}
    """

    def __init__(self) -> None:
        self.positions: dict[Partition, int] = {}
        """For each partition, the offset before which everything is finished."""
        self._finished: dict[Partition, OrderedDict[int, bool]] = {}

    def __len__(self) -> int:
        return sum(map(len, self._finished.values()))

    def open(self, partition: Partition, offset: int) -> None:
        self._finished.setdefault(partition, OrderedDict())[offset] = False

    def pass_over(self, partition: Partition, position: int) -> None:
        """Nothing more lies before `position`. Transaction markers would otherwise show as lag."""
        finished = self._finished.setdefault(partition, OrderedDict())
        known = next(reversed(finished)) + 1 if finished else self.positions.get(partition, 0)
        if position > known:
            self.open(partition, position - 1)
            self.finish(partition, position - 1)

    def finish(self, partition: Partition, offset: int) -> None:
        finished = self._finished[partition]
        if offset in finished:
            finished[offset] = True
        while any(islice(finished.values(), 1)):
            self.positions[partition] = finished.popitem(last=False)[0] + 1
