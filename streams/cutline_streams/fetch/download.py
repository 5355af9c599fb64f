"""Downloads one URL once, within limits. No message names more of a URL than its host."""

import asyncio
import errno
import socket
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from cutline_models.errors import BadInput, Unavailable
from cutline_streams.fetch import addresses
from cutline_streams.fetch.settings import FetchSettings

MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_WORTH_RETRYING = (408, 425, 429)
_HEADERS = {"User-Agent": "Cutline", "Accept": "image/*", "Accept-Encoding": "identity"}


@dataclass(frozen=True)
class Network:
    """What tests replace, so that a loopback server can play a stranger's host."""

    is_public: Callable[[str], bool] = addresses.is_public
    resolver: AbstractResolver | None = None


class Downloader:
    def __init__(self, settings: FetchSettings, network: Network) -> None:
        self._settings = settings
        self._network = network
        self._own = self._session(None)
        self._strangers = self._session(self._public_socket)

    async def close(self) -> None:
        await self._own.close()
        await self._strangers.close()

    async def get(self, url: URL, count: Callable[[int], None]) -> bytes:
        """`count` hears the size of the body so far, and raises to stop it."""
        try:
            async with asyncio.timeout(self._settings.fetch_timeout):
                if url.scheme == "s3" and addresses.own_host(url, self._settings.own_hosts):
                    return await _get_object(url, count)
                return await self._get(url, count)
        except TimeoutError:
            raise Unavailable(f"no answer in {self._settings.fetch_timeout:g} s") from None
        except aiohttp.ClientConnectorError as error:
            if error.errno == errno.EACCES:
                hint = "if the host is yours, name it in --own-hosts"
                raise BadInput("image_forbidden", f"is not at a public address; {hint}") from None
            raise Unavailable(f"no connection ({type(error.os_error).__name__})") from None
        except ValueError:
            raise BadInput("image_forbidden", "is not a valid URL") from None
        except (aiohttp.ClientError, OSError) as error:
            raise Unavailable(type(error).__name__) from None

    async def _get(self, url: URL, count: Callable[[int], None]) -> bytes:
        for _ in range(MAX_REDIRECTS + 1):
            if url.scheme not in ("http", "https"):
                raise BadInput("image_forbidden", "is not an http or https URL")
            own = addresses.own_host(url, self._settings.own_hosts)
            session = self._own if own else self._strangers
            async with session.get(url, allow_redirects=False) as response:
                if response.status in _REDIRECTS and "Location" in response.headers:
                    url = url.join(parse_url(response.headers["Location"]))
                    continue
                if response.status >= 500 or response.status in _WORTH_RETRYING:
                    raise Unavailable(f"HTTP {response.status}")
                if response.status != 200:
                    raise BadInput("image_unavailable", f"gave HTTP {response.status}")
                count(response.content_length or 0)
                body = bytearray()
                async for chunk in response.content.iter_chunked(1 << 18):
                    body += chunk
                    count(len(body))
                return bytes(body)
        raise BadInput("image_unavailable", f"redirects more than {MAX_REDIRECTS} times")

    def _session(self, socket_factory: Any) -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(
            limit=0, resolver=self._network.resolver, socket_factory=socket_factory
        )
        return aiohttp.ClientSession(
            connector=connector,
            headers=_HEADERS,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
        )

    def _public_socket(self, address_info: aiohttp.AddrInfoType) -> socket.socket:
        """The check is on the address being dialled, so a second DNS answer cannot dodge it."""
        family, kind, protocol, _, address = address_info
        if not self._network.is_public(address[0]):
            raise PermissionError(errno.EACCES, "not a public address")
        return socket.socket(family, kind, protocol)


def parse_url(text: str) -> URL:
    """A URL that is escaped already is sent as it is, or its signature would no longer hold."""
    text = text.strip()
    url = URL(text)
    if text.isascii() and text.isprintable() and " " not in text and url.absolute:
        raw = URL(text, encoded=True)
        return url.with_path(raw.raw_path_qs, encoded=True) if url.scheme != "s3" else url
    return url


async def _get_object(url: URL, count: Callable[[int], None]) -> bytes:
    from obstore.exceptions import BaseError

    try:
        result = await _bucket(url.host).get_async(url.path.lstrip("/"))
        count(result.meta["size"])
        return bytes(await result.bytes_async())
    except FileNotFoundError:
        raise BadInput("image_unavailable", "is not in the bucket") from None
    except BaseError as error:
        raise Unavailable(type(error).__name__) from None


@cache
def _bucket(name: str) -> Any:
    from obstore.store import S3Store

    return S3Store(name, retry_config={"max_retries": 0})
