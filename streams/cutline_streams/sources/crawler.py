"""Requests for sources, their pages and their photos, at a rate that their hosts can bear."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from time import monotonic
from urllib.robotparser import RobotFileParser

from yarl import URL

from cutline_models.errors import BadInput, Unavailable
from cutline_streams.fetch.addresses import own_host
from cutline_streams.fetch.download import Busy, Response, Web, parse_url
from cutline_streams.fetch.settings import FetchSettings
from cutline_streams.fields import MEGABYTE
from cutline_streams.sources import values
from cutline_streams.sources.pages import Page, read_page
from cutline_streams.sources.stories import Base

MAX_PAGE = 10 * MEGABYTE
STRIKES = 5
"""Failures in a row after which a host is left alone, so that a dead one costs no more time."""
REST = 300
SHORT_WAIT = 30
"""A Retry-After up to this is waited out. A longer one leaves the host's items to a later pass."""


@dataclass
class _Host:
    gate: asyncio.Lock = field(default_factory=asyncio.Lock)
    next_at: float = 0
    strikes: int = 0
    rests_until: float = 0
    failure: Exception | None = None
    reading_rules: asyncio.Lock = field(default_factory=asyncio.Lock)
    rules: RobotFileParser | None = None
    rules_until: float = 0


class Crawler:
    """One for all sources, since several may share a host."""

    def __init__(self, web: Web, settings: FetchSettings, per_second: float) -> None:
        self._web = web
        self._settings = settings
        self._gap = 1 / per_second
        self._hosts: dict[tuple[str | None, int | None], _Host] = {}

    @asynccontextmanager
    async def request(
        self,
        address: str,
        max_bytes: int,
        headers: Mapping[str, str],
        seconds: float | None = None,
        trusted: bool = False,
    ) -> AsyncIterator[Response]:
        """Gives a 2xx or a 304. A host that is busy is asked once more."""
        url, host = self._host(address)
        timeout = self._settings.fetch_timeout
        async with AsyncExitStack() as stack:
            for is_last in (False, True):
                await self._turn(url, host)
                try:
                    response = await stack.enter_async_context(
                        self._web.request(
                            url,
                            max_bytes=max_bytes,
                            seconds=seconds or timeout,
                            silence=timeout,
                            headers=headers,
                            trusted=trusted,
                        )
                    )
                    if response.status != 304:
                        response.raise_for_status()
                    break
                except (Unavailable, BadInput) as error:
                    if not self._failed(host, error) or is_last:
                        raise
            host.strikes = 0
            yield response

    async def photo(self, address: str, max_bytes: int, headers: Mapping[str, str]) -> bytes:
        async with self.request(address, max_bytes, {"Accept": "image/*", **headers}) as response:
            return await response.read()

    async def page(self, address: str) -> Page:
        """A page that a source links to, if its site's robots.txt allows."""
        if not (await self._rules(address)).can_fetch("Cutline", address):
            raise BadInput("image_unavailable", "is closed to robots by its site")
        async with self.request(address, MAX_PAGE, {"Accept": "text/html"}) as response:
            content_type, base = response.headers.get("Content-Type"), Base(str(response.url))
            body = await response.read()
        return await asyncio.to_thread(read_page, values.decoded(body, content_type), base)

    async def _rules(self, address: str) -> RobotFileParser:
        url, host = self._host(address)
        async with host.reading_rules:
            if not host.rules or monotonic() > host.rules_until:
                text = ""
                try:
                    robots = str(url.origin() / "robots.txt")
                    async with self.request(robots, MEGABYTE, {}) as response:
                        text = values.decoded(await response.read())
                except BadInput as error:
                    if error.cause == "image_forbidden":
                        raise
                host.rules, host.rules_until = RobotFileParser(), monotonic() + values.DAY
                host.rules.parse(text.splitlines())
            return host.rules

    def _host(self, address: str) -> tuple[URL, _Host]:
        try:
            url = parse_url(address)
            return url, self._hosts.setdefault((url.host, url.port), _Host())
        except ValueError:
            raise BadInput("image_forbidden", "is not a valid URL") from None

    async def _turn(self, url: URL, host: _Host) -> None:
        async with host.gate:
            # A Retry-After may move the time while we wait.
            while host.rests_until <= (now := monotonic()) < host.next_at:  # noqa: ASYNC110
                await asyncio.sleep(host.next_at - now)
            if host.failure and monotonic() < host.rests_until:
                raise host.failure.with_traceback(None)
            if not own_host(url, self._settings.own_hosts):
                host.next_at = monotonic() + self._gap

    def _failed(self, host: _Host, error: Unavailable | BadInput) -> bool:
        """Note a failure, and say whether to try again now. A 404 is not the host's failure."""
        if isinstance(error, BadInput) and error.cause != "image_forbidden":
            host.strikes = 0
            return False
        host.strikes += 1
        wait = error.retry_after if isinstance(error, Busy) else None
        if wait is not None and wait <= SHORT_WAIT and host.strikes < 4 * STRIKES:
            host.next_at = max(host.next_at, monotonic() + wait)
            return True
        if wait or host.strikes >= STRIKES:
            host.failure, host.rests_until = (
                error,
                monotonic() + min(max(wait or 0, REST), values.DAY),
            )
        return False
