"""HTTP requests through the address guard, within limits on size and time.

No message names more of a URL than its host, since the rest may hold a signature.
"""

import errno
import socket
import string
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from time import monotonic, time
from typing import Any, Self
from urllib.parse import quote, urljoin, urlsplit

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from cutline_models.errors import BadInput, Unavailable
from cutline_streams.fetch import addresses

MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_WORTH_RETRYING = (408, 425, 429)
_NO_SECRET = ("accept", "if-none-match", "if-modified-since", "user-agent")
"""How the names of the request headers start that may follow a redirect to another host."""


@dataclass(frozen=True)
class Network:
    """What tests replace, so that a loopback server can play a stranger's host."""

    is_public: Callable[[str], bool] = addresses.is_public
    resolver: AbstractResolver | None = None


class Busy(Unavailable):
    """The host answered, with a status that says to try again."""

    def __init__(self, status: int, retry_after: float | None) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status
        self.retry_after = retry_after


class Response:
    """An answer whose body has yet to be read. The request's limits hold while it is."""

    def __init__(self, raw: aiohttp.ClientResponse, max_bytes: int, seconds: float) -> None:
        self.status = raw.status
        self.headers: Mapping[str, str] = raw.headers
        """Names match in any case."""
        self.url = raw.url
        """After redirects."""
        self._raw = raw
        self._max_bytes = max_bytes
        self._seconds = seconds

    @property
    def retry_after(self) -> float | None:
        """The seconds that the host asks us to wait, whether it gave a number or a date."""
        text = self.headers.get("Retry-After", "").strip()
        try:
            if text.replace(".", "", 1).isdigit():
                return float(text)
            date = parsedate_to_datetime(text)
            return max(0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time())
        except (ValueError, OverflowError):
            return None

    def raise_for_status(self) -> None:
        """Raise `Busy` for a status that may pass, and `BadInput` for any other but 2xx."""
        if self.status >= 500 or self.status in _WORTH_RETRYING:
            raise Busy(self.status, self.retry_after)
        if not 200 <= self.status < 300:
            raise BadInput("image_unavailable", f"gave HTTP {self.status}")

    async def chunks(self) -> AsyncIterator[bytes]:
        """The body as it arrives, decompressed."""
        size = 0
        self._allow(self._raw.content_length or 0)
        with _translated(self._seconds):
            async for chunk in self._raw.content.iter_chunked(1 << 16):
                size += len(chunk)
                self._allow(size)
                yield chunk

    async def read(self) -> bytes:
        return b"".join([chunk async for chunk in self.chunks()])

    def _allow(self, size: int) -> None:
        if size > self._max_bytes:
            raise BadInput("image_too_large", f"is more than {self._max_bytes:,} bytes")


class Web:
    """An HTTP client that reaches public addresses and `own_hosts` only. A context manager."""

    def __init__(self, own_hosts: Sequence[str] = (), network: Network | None = None) -> None:
        self._own_hosts = list(own_hosts)
        self._network = network or Network()
        self._own = self._session(None)
        self._strangers = self._session(self._public_socket)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._own.close()
        await self._strangers.close()

    @asynccontextmanager
    async def request(
        self,
        url: str | URL,
        *,
        max_bytes: int,
        seconds: float,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        data: Any = None,
        json: Any = None,
        trusted: bool = False,
        silence: float | None = None,
    ) -> AsyncIterator[Response]:
        """Make one request, and give its answer whatever the status. Only a GET is redirected.

        Raises `Unavailable` for a failure that may pass, and `BadInput` for a URL that is not
        allowed or a body that is too large. A `trusted` URL is one that the operator gave, so its
        host may be private. `silence` limits the seconds in which nothing arrives.
        """
        deadline, headers = monotonic() + seconds, dict(headers or {})
        with _translated(seconds):
            url = first = parse_url(url) if isinstance(url, str) else url
            for _ in range(MAX_REDIRECTS + 1):
                if url.scheme not in ("http", "https"):
                    raise BadInput("image_forbidden", "is not an http or https URL")
                at_home = (url.host, url.port) == (first.host, first.port)
                if not at_home:
                    headers = {k: v for k, v in headers.items() if k.lower().startswith(_NO_SECRET)}
                own = (trusted and at_home) or addresses.own_host(url, self._own_hosts)
                left = max(0.001, deadline - monotonic())
                raw = await (self._own if own else self._strangers).request(
                    method,
                    url,
                    headers=headers,
                    data=data,
                    json=json,
                    allow_redirects=False,
                    timeout=aiohttp.ClientTimeout(total=left, connect=silence, sock_read=silence),
                )
                if not (method == "GET" and raw.status in _REDIRECTS and "Location" in raw.headers):
                    break
                raw.release()
                url = parse_url(urljoin(str(url), raw.headers["Location"].strip()))
            else:
                raise BadInput("image_unavailable", f"redirects more than {MAX_REDIRECTS} times")
        async with raw:
            yield Response(raw, max_bytes, seconds)

    def _session(self, socket_factory: Any) -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(
            limit=0, resolver=self._network.resolver, socket_factory=socket_factory
        )
        return aiohttp.ClientSession(
            connector=connector,
            headers={"User-Agent": "Cutline"},
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    def _public_socket(self, address_info: aiohttp.AddrInfoType) -> socket.socket:
        """The check is on the address being dialled, so a second DNS answer cannot dodge it."""
        family, kind, protocol, _, address = address_info
        if not self._network.is_public(address[0]):
            raise PermissionError(errno.EACCES, "not a public address")
        return socket.socket(family, kind, protocol)


def parse_url(text: str) -> URL:
    """Read a URL. Its escapes stay as they are, or its signature would no longer hold.

    >>> str(parse_url("https://cdn.example/café 1%2F2.jpg?sig=a%2Fb%7e#top"))
    'https://cdn.example/caf%C3%A9%201%2F2.jpg?sig=a%2Fb%7e'
    """
    url, parts = URL(text.strip()), urlsplit(text.strip())
    if url.scheme == "s3" or not url.absolute:
        return url
    path, query = (
        quote(part, safe=string.punctuation, errors="surrogateescape")
        for part in (parts.path, parts.query)
    )
    return URL.build(
        scheme=url.scheme, authority=url.raw_authority, path=path, query_string=query, encoded=True
    )


@contextmanager
def _translated(seconds: float) -> Iterator[None]:
    """Turn aiohttp's errors, which quote the URL, into ours."""
    try:
        yield
    except aiohttp.ServerTimeoutError:
        raise Unavailable("the host fell silent") from None
    except TimeoutError:
        raise Unavailable(f"no answer in {seconds:g} s") from None
    except aiohttp.ClientConnectorError as error:
        if error.errno == errno.EACCES:
            hint = "if the host is yours, name it in --own-hosts"
            raise BadInput("image_forbidden", f"is not at a public address; {hint}") from None
        raise Unavailable(f"no connection ({type(error.os_error).__name__})") from None
    except ValueError:
        raise BadInput("image_forbidden", "is not a valid URL") from None
    except (aiohttp.ClientError, OSError) as error:
        raise Unavailable(type(error).__name__) from None
