"""Finds the photos behind a report's verdicts. Only the very bytes that were judged are shown."""

import asyncio
import base64
import hashlib
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import structlog

from cutline_models.errors import BadInput, SetupError
from cutline_models.pixels.decoding import viewed
from cutline_schemas.post import Image, Post
from cutline_schemas.verdict import Photo
from cutline_streams.desk.summary import Entry
from cutline_streams.fetch.download import Network
from cutline_streams.fetch.fetcher import Fetcher
from cutline_streams.fetch.photo_store import PhotoStore
from cutline_streams.formats.files import read_posts
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.posts import PostFormat
from cutline_streams.kafka.reader import TopicReader, source_of
from cutline_streams.kafka.settings import KafkaSettings
from cutline_streams.pipeline.load import Load
from cutline_streams.pipeline.settings import PipelineSettings

log = structlog.get_logger()

SIDE = 560
_MAX_PIXELS = 178_000_000


async def add_thumbnails(
    entries: Sequence[Entry], fetch: PipelineSettings, kafka: KafkaSettings, posts: Path | None
) -> None:
    """Look in the photo store, then at each photo's URL or path, then in the post itself."""
    photos = {p.sha256: p for entry in entries if entry.verdict for p in entry.verdict.post.images}
    found: dict[str, str] = {}
    store = PhotoStore(fetch.photo_store) if fetch.photo_store else None
    fetcher = Fetcher(fetch.model_copy(update={"fetch_deadline": 1}), Load(), Network())
    slots = asyncio.Semaphore(16)

    def keep(data: bytes | None) -> None:
        sha256 = hashlib.sha256(data or b"").hexdigest()
        if data and sha256 in photos and sha256 not in found:
            found[sha256] = _thumbnail(data)

    async def find(photo: Photo) -> None:
        async with slots:
            with suppress(BadInput):
                data = await store.get(photo.sha256) if store else None
                if not data and (photo.url or photo.path):
                    (data,) = await fetcher.fetch([Image(url=photo.url, path=photo.path)], Path())
                await asyncio.to_thread(keep, data)

    try:
        await asyncio.gather(*map(find, photos.values()))
    finally:
        await fetcher.aclose()
    inline = {sha256 for sha256, photo in photos.items() if not (photo.url or photo.path)}
    if inline := inline - set(found):
        formats = PostFormat(fetch)
        for event in read_posts(posts) if posts else _from_topic(entries, inline, kafka):
            with suppress(BadInput):
                post = await formats.read(event)
                for image in post.images if isinstance(post, Post) else []:
                    keep(image.data)
    for entry in entries:
        if entry.verdict:
            entry.photos = [found.get(photo.sha256) for photo in entry.verdict.post.images]
    if lacking := len(photos) - len(found):
        log.warning(
            "photos are gone or changed; --photo-store or --posts may have them", photos=lacking
        )


def _from_topic(
    entries: Sequence[Entry], wanted: set[str], kafka: KafkaSettings
) -> Iterator[Input]:
    sources = [
        verdict.source
        for entry in entries
        if (verdict := entry.verdict) and verdict.source
        if any(photo.sha256 in wanted for photo in verdict.post.images)
    ]
    for topic in {source.topic for source in sources}:
        try:
            with TopicReader(kafka, topic) as reader:
                for post in reader.pick(
                    (s.partition, s.offset) for s in sources if s.topic == topic
                ):
                    yield Input(post.value() or b"", source_of(post))
        except SetupError as error:
            log.warning("inline photos could not be read", why=str(error))


def _thumbnail(data: bytes) -> str:
    """Empty for a photo that shows nothing."""
    image = viewed(data, SIDE // 2, _MAX_PIXELS)
    if image is None:
        return ""
    image.thumbnail((SIDE, SIDE))
    file = io.BytesIO()
    image.save(file, "JPEG", quality=75, comment=b"")
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
