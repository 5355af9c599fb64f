"""Finds the photos of a verdict and of its earlier uses, and scales them for a page.

A post's photo is shown only if its bytes are those that were judged. Every photo is encoded anew,
so a browser never gets a stranger's file.
"""

import asyncio
import base64
import hashlib
import io
from collections.abc import AsyncIterator, Awaitable, Iterator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import structlog

from cutline_models.errors import BadInput, SetupError, Unavailable
from cutline_models.memory.keys import key_of
from cutline_models.pixels.decoding import viewed
from cutline_schemas.post import Post
from cutline_schemas.verdict import Photo, Source, Verdict
from cutline_streams.desk.erasures import Erasures
from cutline_streams.fetch.download import Network, Web, parse_url
from cutline_streams.fetch.fetcher import read_path
from cutline_streams.fetch.photo_store import PhotoStore
from cutline_streams.fetch.photos import download
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.posts import PostFormat
from cutline_streams.kafka.reader import TopicReader
from cutline_streams.threads import from_thread
from cutline_streams.worker.settings import WorkerSettings

log = structlog.get_logger()

CACHE_BYTES = 100_000_000
_MAX_PIXELS = 178_000_000


@dataclass(frozen=True)
class Shown:
    jpeg: bytes | None
    note: str = ""

    @property
    def data_url(self) -> str:
        return "data:image/jpeg;base64," + base64.b64encode(self.jpeg or b"").decode()


GONE = Shown(None, "This photo is gone or has changed.")
NOT_KEPT = Shown(None, "The earlier photo is not available.")


class Photos:
    """An async context manager. `side` limits a photo to the area of a square of that side."""

    def __init__(
        self, settings: WorkerSettings, erasures: Erasures, read_paths: bool = False
    ) -> None:
        """Only the verdicts of a file that the user named may have their paths read."""
        self._settings = settings
        self._erasures = erasures
        self._folder = Path() if read_paths else None
        self._store = PhotoStore(settings.photo_store) if settings.photo_store else None
        self._web = Web(settings.own_hosts, Network())
        self._format = PostFormat(settings)
        self._files: dict[str, bytes] = {}
        """By hash or address, the most recently used last."""
        self._decoding = asyncio.Semaphore(2)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._web.aclose()

    async def of_post(self, verdict: Verdict, index: int, side: int) -> Shown:
        """From the photo store, or its URL or path, or else from the post on its topic."""
        if index >= len(verdict.post.images):
            return GONE
        photo = verdict.post.images[index]
        data = self._files.get(photo.sha256) or await self.fetched(verdict, photo)
        if not data and is_inline(photo) and verdict.source:
            posts = records(self._settings, [verdict.source])
            found = [each async for each in self.inline(posts) if sha256_of(each) == photo.sha256]
            data = next(iter(found), None)
        return await self.scaled(self._keep(photo.sha256, data), side) if data else GONE

    async def of_use(self, verdict: Verdict, index: int, side: int) -> Shown:
        """From where it was published, or else the memory's sketch of it."""
        if index >= len(verdict.earlier_uses):
            return NOT_KEPT
        use = verdict.earlier_uses[index]
        if url := use.photo_url:
            data = self._files.get(url) or await self._attempt(self._download(url))
            if data and (shown := await self.scaled(self._keep(url, data), side)).jpeg:
                return shown
        sketch = await self._erasures.sketch(verdict, index)
        return Shown(sketch, "Only a small grey copy is kept.") if sketch else NOT_KEPT

    async def fetched(self, verdict: Verdict, photo: Photo) -> bytes | None:
        owner = key_of("post", verdict.post_id)
        data = await self._attempt(self._store.get(photo.sha256, owner)) if self._store else None
        if not data and photo.url:
            data = await self._attempt(self._download(photo.url))
        elif not data and photo.path:
            reading = asyncio.to_thread(read_path, photo.path, self._folder, self._allow)
            data = await self._attempt(reading)
        return data if data and sha256_of(data) == photo.sha256 else None

    async def inline(self, posts: Iterator[Input]) -> AsyncIterator[bytes]:
        """The photos that travel inside these posts."""
        async for event in from_thread(posts, ahead=2):
            try:
                post = await self._format.read(event)
            except BadInput:
                continue
            for image in post.images if isinstance(post, Post) else []:
                if image.data:
                    yield image.data

    async def scaled(self, data: bytes, side: int) -> Shown:
        async with self._decoding:
            return await asyncio.to_thread(_scaled, data, side)

    async def _download(self, url: str) -> bytes:
        body = bytearray()
        async with aclosing(download(self._web, parse_url(url), self._settings)) as chunks:
            async for chunk in chunks:
                body += chunk
                self._allow(len(body))
        return bytes(body)

    async def _attempt(self, getting: Awaitable[bytes | None]) -> bytes | None:
        """One try. A page does not wait out an outage, as a worker would."""
        with suppress(BadInput, Unavailable, TimeoutError, ValueError):
            return await asyncio.wait_for(getting, self._settings.fetch_timeout)
        return None

    def _allow(self, size: int) -> None:
        if size > self._settings.max_image_bytes:
            raise BadInput("image_too_large", "is too large")

    def _keep(self, name: str, data: bytes) -> bytes:
        self._files.pop(name, None)
        self._files[name] = data
        excess = sum(map(len, self._files.values())) - CACHE_BYTES
        while excess > 0:
            excess -= len(self._files.pop(next(iter(self._files))))
        return data


def is_inline(photo: Photo) -> bool:
    return not (photo.url or photo.path)


def sha256_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def records(settings: WorkerSettings, sources: Sequence[Source]) -> Iterator[Input]:
    """The posts at these places, where their topics still have them."""
    for topic in {source.topic for source in sources}:
        wanted = [(each.partition, each.offset) for each in sources if each.topic == topic]
        try:
            with TopicReader(settings, topic) as reader:
                yield from map(reader.input, reader.pick(wanted))
        except SetupError as error:
            log.warning("inline photos could not be read", why=str(error))


def _scaled(data: bytes, side: int) -> Shown:
    try:
        image = viewed(data, side // 2, _MAX_PIXELS)
    except BadInput:
        return Shown(None, "This photo cannot be read.")
    if image is None:
        return Shown(None, "This photo is blank.")
    # By area, so that the text in a tall screenshot stays legible. A JPEG's sides have a limit.
    scale = min(side / (image.width * image.height) ** 0.5, 65_000 / max(image.size))
    image.thumbnail((max(1, image.width * scale), max(1, image.height * scale)))
    file = io.BytesIO()
    image.save(file, "JPEG", quality=80, comment=b"")
    return Shown(file.getvalue())
