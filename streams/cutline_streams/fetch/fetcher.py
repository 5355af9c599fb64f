"""The fetch stage: a post's photos as bytes, and what to do while a host is failing."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from weakref import WeakValueDictionary

import structlog
from yarl import URL

from cutline_models.errors import BadInput, Unavailable
from cutline_schemas.post import Image
from cutline_streams import metrics
from cutline_streams.backoff import delays
from cutline_streams.fetch.addresses import own_host
from cutline_streams.fetch.download import Network, Web, parse_url
from cutline_streams.fetch.photos import download
from cutline_streams.fetch.settings import FetchSettings
from cutline_streams.fetch.wait import Wait
from cutline_streams.pipeline.load import Load

log = structlog.get_logger()

PARK_AFTER = 0.5
"""Seconds after which a post that waits on a stranger stops counting against the work in hand."""


@dataclass
class _Host:
    slots: asyncio.Semaphore
    successes: int = 0
    failure: str | None = None
    """Why the latest try failed, if it did."""


class Fetcher:
    def __init__(self, settings: FetchSettings, load: Load, network: Network) -> None:
        self._settings = settings
        self._load = load
        self.web = Web(settings.own_hosts, network)
        self._hosts: WeakValueDictionary[str, _Host] = WeakValueDictionary()

    async def aclose(self) -> None:
        await self.web.aclose()

    async def fetch(
        self, images: Sequence[Image], folder: Path | None, wait: Wait | None = None
    ) -> list[bytes]:
        """`folder` is what paths are relative to. Without one, they are refused."""
        if all(image.data is not None for image in images):
            return [await self._one(images, index, None, {}) for index in range(len(images))]
        sizes: dict[int, int] = {}
        tasks = [
            asyncio.create_task(self._one(images, index, folder, sizes))
            for index in range(len(images))
        ]
        try:
            with self._parking(any(self._is_strangers(image) for image in images)):
                return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def _one(
        self, images: Sequence[Image], index: int, folder: Path | None, sizes: dict[int, int]
    ) -> bytes:
        def count(size: int) -> None:
            sizes[index] = size
            for total, limit, what in [
                (size, self._settings.max_image_bytes, "is"),
                (sum(sizes.values()), self._settings.max_album_bytes, "brings the post to"),
            ]:
                if total > limit:
                    raise BadInput("image_too_large", f"{what} more than {limit:,} bytes")

        image = images[index]
        try:
            if image.data is not None:
                count(len(image.data))
                return image.data
            if image.path is not None:
                return await asyncio.to_thread(read_path, image.path, folder, count)
            return await self._download(_url(image), count)
        except BadInput as error:
            raise BadInput(error.cause, f"images[{index}] {error}") from None

    async def _download(self, url: URL, count: Callable[[int], None]) -> bytes:
        """Try a stranger's host until the deadline, and the operator's own until it is back.

        A URL that keeps failing while its host serves others is at fault itself, on any host.
        """
        own = own_host(url, self._settings.own_hosts)
        name = own or f"{url.host}:{url.port}"
        host = self._hosts.setdefault(
            name, _Host(asyncio.Semaphore(self._settings.fetches_per_host))
        )
        deadline = monotonic() + self._settings.fetch_deadline
        waits, successes, strikes = delays(), host.successes, 0
        while True:
            async with host.slots:
                await self._load.room_for_photos()
                # A post that spent its whole time queueing for a failing host is spared the try.
                failure = host.failure if not own and monotonic() > deadline else None
                try:
                    if not failure:
                        body = bytearray()
                        async for chunk in download(self.web, url, self._settings):
                            body += chunk
                            count(len(body))
                        host.failure, host.successes = None, host.successes + 1
                        return bytes(body)
                except Unavailable as error:
                    if own and not host.failure:
                        log.error(
                            "own image host is failing, its posts wait", host=own, why=str(error)
                        )
                    failure = host.failure = str(error)
            strikes, successes = strikes + (host.successes > successes), host.successes
            if monotonic() > deadline and (not own or strikes >= 3):
                raise BadInput("image_unavailable", f"could not be had from {url.host}: {failure}")
            with metrics.WAITING.labels("own_host").track_inprogress() if own else nullcontext():
                await asyncio.sleep(next(waits))

    def _is_strangers(self, image: Image) -> bool:
        try:
            return image.url is not None and not own_host(_url(image), self._settings.own_hosts)
        except BadInput:
            return False

    @contextmanager
    def _parking(self, allowed: bool) -> Iterator[None]:
        parked = 0

        def park() -> None:
            nonlocal parked
            parked = int(allowed)
            self._load.add(parked=parked)

        timer = asyncio.get_running_loop().call_later(PARK_AFTER, park)
        try:
            yield
        finally:
            timer.cancel()
            self._load.add(parked=-parked)


def read_path(path: str, folder: Path | None, count: Callable[[int], None]) -> bytes:
    if folder is None:
        raise BadInput("image_forbidden", "is a path, which is never read for a post off a topic")
    file = resolve(path, folder)
    try:
        if not file.is_file():
            raise BadInput("image_unavailable", f"is not a file: {file}")
        count(file.stat().st_size)
        return file.read_bytes()
    except OSError as error:
        raise BadInput("image_unavailable", f"could not be read: {error}") from None


def resolve(path: str, folder: Path) -> Path:
    """A path that was typed on Windows works too."""
    return (folder / path.replace("\\", "/")).absolute()


def _url(image: Image) -> URL:
    try:
        return parse_url(image.url or "")
    except ValueError:
        raise BadInput("image_forbidden", "is not a valid URL") from None
