"""Requests to a service that the operator has named, within its rate limits.

No message holds a URL or a header, since either can be a secret.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import aiohttp
from yarl import URL

from cutline_models.errors import SetupError, Unavailable
from cutline_schemas.times import parse_time

_TIMEOUT = 30
_LONGEST_PAUSE = 86_400
"""Mastodon counts reports by the day."""
_WORTH_RETRYING = (408, 425, 429)


class Refused(Unavailable):
    """An answer that will not change until the operator, or the service, changes something."""


@dataclass(frozen=True)
class Answer:
    status: int
    body: Any
    """The JSON, or None."""

    def accepted(self, kind: type = object) -> Any:
        """The body of a success, if it is of this kind. Anything else raises."""
        if not 200 <= self.status < 300:
            error = self.error and f" ({self.error[:200]})"
            raise (Unavailable if self.may_pass else Refused)(f"HTTP {self.status}{error}")
        if not isinstance(self.body, kind):
            raise Refused("the answer is not that of the service's API")
        return self.body

    @property
    def may_pass(self) -> bool:
        return self.status >= 500 or self.status in _WORTH_RETRYING

    @property
    def error(self) -> str:
        return str(self.body.get("error") or "") if isinstance(self.body, dict) else ""


class Service:
    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session
        self.ready_at = 0.0
        """When the service will take the next request, on the monotonic clock."""

    def pause(self, seconds: float) -> None:
        self.ready_at = max(self.ready_at, time.monotonic() + min(seconds, _LONGEST_PAUSE))

    async def request(self, method: str, url: URL, **options: Any) -> Answer:
        """A redirect is not followed, so credentials and posts go only where they were meant to."""
        await asyncio.sleep(self.ready_at - time.monotonic())
        with self._failures():
            async with (
                asyncio.timeout(_TIMEOUT),
                self._session.request(method, url, allow_redirects=False, **options) as response,
            ):
                self.pause(_asked_wait(response.status, response.headers))
                body = await response.read()
        with suppress(ValueError):
            return Answer(response.status, json.loads(body))
        return Answer(response.status, None)

    @asynccontextmanager
    async def socket(
        self, url: URL, headers: Mapping[str, str] | None = None
    ) -> AsyncIterator["Frames"]:
        await asyncio.sleep(self.ready_at - time.monotonic())
        with self._failures():
            async with asyncio.timeout(_TIMEOUT):
                socket = await self._session.ws_connect(
                    url, headers=headers, heartbeat=_TIMEOUT, max_msg_size=1 << 25
                )
        frames = Frames(socket)
        try:
            yield frames
        finally:
            frames.reading.cancel()
            with suppress(TimeoutError):
                await asyncio.wait_for(socket.close(), 1)

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except aiohttp.WSServerHandshakeError as error:
            self.pause(_asked_wait(error.status, error.headers or {}))
            Answer(error.status, None).accepted()
            raise Refused("this is not the address of a WebSocket") from None
        except TimeoutError:
            raise Unavailable(f"no answer in {_TIMEOUT} s") from None
        except (aiohttp.ClientError, OSError) as error:
            raise Unavailable(type(error).__name__) from None


class Frames:
    """A WebSocket's messages. It is read ahead, so that pings are answered while Kafka is slow."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._queue: asyncio.Queue[bytes | None] = asyncio.Queue(10_000)
        self.reading = asyncio.create_task(self._read(socket))

    async def batches(self) -> AsyncIterator[list[bytes]]:
        """Gives an empty batch after a quiet second, and raises when the connection has ended."""
        batch: list[bytes | None] = []
        while None not in batch:
            batch = []
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    batch.append(await self._queue.get())
            batch += [self._queue.get_nowait() for _ in range(min(self._queue.qsize(), 500))]
            yield [frame for frame in batch if frame]
        raise Unavailable("the connection has ended")

    async def _read(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        with suppress(aiohttp.ClientError, OSError):
            async for message in socket:
                if message.type != aiohttp.WSMsgType.TEXT:
                    break
                await self._queue.put(message.data.encode())
        await self._queue.put(None)


@asynccontextmanager
async def connected() -> AsyncIterator[Service]:
    async with aiohttp.ClientSession(
        headers={"User-Agent": "Cutline"},
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
    ) as session:
        yield Service(session)


def required(settings: object, purpose: str, *names: str) -> list[str]:
    """The values of the settings that a service cannot do without."""
    values = [getattr(settings, name) for name in names]
    missing = [name for name, value in zip(names, values, strict=True) if not value]
    if missing:
        said = (f"--{name.replace('_', '-')} (CUTLINE_{name.upper()})" for name in missing)
        raise SetupError(f"{purpose} needs {' and '.join(said)}")
    return [value if isinstance(value, str) else value.get_secret_value() for value in values]


def _asked_wait(status: int, headers: Mapping[str, str]) -> float:
    """Seconds, from `Retry-After` or from Mastodon's and the AT Protocol's rate limit headers."""
    asked = [headers.get("Retry-After")]
    for prefix in ("X-RateLimit", "RateLimit"):
        if status == 429 or headers.get(f"{prefix}-Remaining") == "0":
            asked.append(headers.get(f"{prefix}-Reset"))
    return max((_seconds_until(each) for each in asked if each), default=0)


def _seconds_until(stated: str) -> float:
    """A number of seconds, or a time.

    >>> _seconds_until("30"), _seconds_until("Wed, 21 Oct 2015 07:28:00 GMT") < 0
    (30.0, True)
    """
    with suppress(ValueError):
        if 0 <= float(stated) < 1e9:
            return float(stated)
    with suppress(ValueError):
        return parse_time(stated).timestamp() - time.time()
    return 0
