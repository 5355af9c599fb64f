"""Lets tasks that run side by side do one step in the order in which they began."""

import asyncio
from collections.abc import Hashable


class Turn:
    """A context manager. Leaving it lets the next go, once all before it have gone."""

    def __init__(self, before: asyncio.Future[None] | None) -> None:
        self._before = before
        self.left = False
        self.over: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def __enter__(self) -> "Turn":
        return self

    def __exit__(self, *_: object) -> None:
        self.leave()

    @property
    def has_come(self) -> bool:
        return self._before is None or self._before.done()

    async def wait(self) -> None:
        if self._before and not self.has_come:
            await asyncio.shield(self._before)

    def leave(self, *_: object) -> None:
        self.left = True
        if self._before and not self.has_come:
            self._before.add_done_callback(self.leave)
        elif not self.over.done():
            self.over.set_result(None)


class Turns:
    """One line for each key."""

    def __init__(self) -> None:
        self._last: dict[Hashable, asyncio.Future[None]] = {}

    def take(self, key: Hashable = None) -> Turn:
        turn = Turn(self._last.get(key))
        self._last[key] = turn.over
        turn.over.add_done_callback(
            lambda over: self._last.get(key) is over and self._last.pop(key)
        )
        return turn
