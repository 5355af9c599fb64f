"""A stage's own process, which can be killed when it hangs."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import monotonic
from typing import Any

from cutline_models.errors import SetupError
from cutline_models.runtime.hardware import (
    NO_SPINNING,
    cores,
    hand_back_ram,
    settle_in,
    thread_limits,
)
from cutline_streams.pipeline.channel import Channel

TIDY_SECONDS = 10

Factory = Callable[[], Callable[[list[Any]], list[Any]]]
"""Runs in the child, and returns the function that handles a batch. It must be picklable."""


class StageFailure(Exception):
    """The child raised, died or hung."""


class Child:
    """This is a plain subprocess, since multiprocessing would run a user's script again."""

    info: Any = None
    """What the handler's `info()` gave after the latest batch, if it has one."""

    def __init__(self, name: str, factory: Factory, environment: Mapping[str, str]) -> None:
        self._name = name
        self._factory = factory
        self._environment = {**NO_SPINNING, **thread_limits(cores()), **os.environ, **environment}
        self._process: subprocess.Popen[bytes] | None = None
        self._thread = ThreadPoolExecutor(1, "cutline-stage")

    @property
    def alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    async def start(self) -> None:
        self.kill()
        ours, theirs = socket.socketpair()
        self._channel = Channel(ours)
        with theirs:
            self._process = subprocess.Popen(  # noqa: ASYNC220
                [
                    sys.executable,
                    "-P",
                    "-c",
                    f"import {__name__} as child; child.main()",
                    self._name,  # For `ps` and `top`.
                    str(theirs.fileno()),
                ],
                stdin=subprocess.PIPE,
                stdout=2,  # The parent's stdout is for results alone.
                pass_fds=[theirs.fileno()],
                env=self._environment,
                start_new_session=True,
            )
        self._channel.send(sys.path)
        await self.call(self._factory, None)

    async def call(self, request: Any, seconds: float | None) -> Any:
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(seconds):
                reply = await loop.run_in_executor(self._thread, _ask, self._channel, request)
        except TimeoutError:
            self.kill()
            raise StageFailure(f"hung for {seconds:g} s") from None
        except (EOFError, OSError):
            raise StageFailure(f"crashed with status {self.kill()}") from None
        if isinstance(reply, Exception):
            raise reply
        results, info = reply
        self.info = info or self.info
        return results

    def kill(self) -> int | None:
        if self._process is None:
            return None
        process, self._process = self._process, None
        process.kill()
        # Freeing gigabytes takes a moment, so the process is reaped off the event loop.
        self._thread.submit(process.communicate)
        self._thread.submit(self._channel.close)
        return process.poll()


def _ask(channel: Channel, request: Any) -> Any:
    channel.send(request)
    return channel.receive()


def main() -> None:
    with suppress(EOFError, ConnectionError):
        _serve(Channel(socket.socket(fileno=int(sys.argv[2]))))
    os._exit(0)


def _serve(channel: Channel) -> None:
    # The parent decides when a stage stops, so that it can drain first.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sys.path[:] = channel.receive()
    try:
        handler = channel.receive()()
    except Exception as error:
        said = str(error) if isinstance(error, SetupError) else f"A model did not load: {error!r}"
        channel.send(SetupError(said))
        return
    info = getattr(handler, "info", lambda: None)
    settle_in()
    channel.send((None, None))
    tidied = monotonic()
    while True:
        batch = channel.receive()
        try:
            reply: Any = handler(batch), info()
        except Exception as error:
            reply = StageFailure(f"raised {error!r}"[:500])
        channel.send(reply)
        if monotonic() > tidied + TIDY_SECONDS:
            hand_back_ram()
            tidied = monotonic()


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)
