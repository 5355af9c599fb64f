"""One try at one photo, from a web host or an S3 bucket."""

import asyncio
from collections.abc import AsyncGenerator
from functools import cache
from typing import Any

from yarl import URL

from cutline_models.errors import BadInput, Unavailable
from cutline_streams.fetch.addresses import own_host
from cutline_streams.fetch.download import Web
from cutline_streams.fetch.settings import FetchSettings

_HEADERS = {"Accept": "image/*", "Accept-Encoding": "identity"}


async def download(
    web: Web, url: URL, settings: FetchSettings, silence: float | None = None
) -> AsyncGenerator[bytes, None]:
    """The photo's bytes as they arrive. `silence` limits the seconds in which none do."""
    if url.scheme == "s3" and own_host(url, settings.own_hosts):
        async for chunk in _object(url, settings):
            yield chunk
        return
    async with web.request(
        url,
        max_bytes=settings.max_image_bytes,
        seconds=settings.fetch_timeout,
        headers=_HEADERS,
        silence=silence,
    ) as response:
        response.raise_for_status()
        if response.status != 200:
            raise BadInput("image_unavailable", f"gave HTTP {response.status}")
        async for chunk in response.chunks():
            yield chunk


async def _object(url: URL, settings: FetchSettings) -> AsyncGenerator[bytes, None]:
    from obstore.exceptions import BaseError

    deadline = asyncio.get_running_loop().time() + settings.fetch_timeout
    try:
        async with asyncio.timeout_at(deadline):
            result = await _bucket(url.host).get_async(url.path.lstrip("/"))
        chunks = aiter(result.stream(min_chunk_size=1 << 18))
        while True:
            async with asyncio.timeout_at(deadline):
                chunk = bytes(await anext(chunks))
            yield chunk
    except StopAsyncIteration:
        return
    except FileNotFoundError:
        raise BadInput("image_unavailable", "is not in the bucket") from None
    except ValueError:
        raise BadInput("image_forbidden", "is not a valid URL") from None
    except (BaseError, OSError) as error:
        raise Unavailable(type(error).__name__) from None


@cache
def _bucket(name: str) -> Any:
    from obstore.store import S3Store

    return S3Store(name, retry_config={"max_retries": 0})
