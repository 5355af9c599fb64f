"""Calls blocking code from the event loop."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from typing import TypeVar

Item = TypeVar("Item")


async def from_thread(items: Iterator[Item], ahead: int = 16) -> AsyncIterator[Item]:
    """The thread is a daemon, so one that waits on an idle pipe does not keep the program open."""
    loop = asyncio.get_running_loop()
    queue: asyncio.Queue[list[Item] | BaseException | None] = asyncio.Queue()
    room = threading.Semaphore(ahead)
    closed = False

    def pump() -> None:
        ending: BaseException | None = None
        try:
            for item in items:
                room.acquire()
                if closed:
                    return
                loop.call_soon_threadsafe(queue.put_nowait, [item])
        except BaseException as error:
            ending = error
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(queue.put_nowait, ending)

    threading.Thread(target=pump, daemon=True).start()
    try:
        while isinstance(entry := await queue.get(), list):
            room.release()
            yield entry[0]
        if entry:
            raise entry
    finally:
        closed = True
        room.release()


async def on_daemon(call: Callable[[], Item]) -> Item:
    """As `asyncio.to_thread`, but a call that waits on a dead broker cannot hold up the exit."""
    return await anext(from_thread(call() for _ in range(1)))
