"""Gets the photos of a source's items, as the memory needs them."""

import asyncio
import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urljoin

from cutline_models.copies.messages import Seen
from cutline_models.errors import BadInput, Unavailable
from cutline_models.messages import Upload
from cutline_schemas.post import Image
from cutline_streams.pipeline.runner import Runner
from cutline_streams.sources.crawler import Crawler
from cutline_streams.sources.names import without_credentials
from cutline_streams.sources.source import Source
from cutline_streams.sources.stories import Item, Story


@dataclass(frozen=True)
class Photos:
    files: list[bytes]
    hashes: list[str]
    seen: dict[int, Seen]
    urls: list[str | None]
    is_stand_in: bool = False

    @property
    def shows_nothing(self) -> bool:
        return all(each.sketch.graphic for each in self.seen.values())


async def see(runner: Runner, files: list[bytes], images: tuple[Image, ...]) -> Photos:
    await runner.start_models()
    with runner.load.holding(photo_bytes=sum(map(len, files))):
        _, seen = await runner.models.perceive(Upload("", None, files))
    hashes = [hashlib.sha256(file).hexdigest() for file in files]
    return Photos(
        files, hashes, seen, [each.url and without_credentials(each.url) for each in images]
    )


class PhotoFinder:
    """For one pass over one source."""

    def __init__(self, runner: Runner, crawler: Crawler, source: Source) -> None:
        self._runner = runner
        self._crawler = crawler
        self._source = source
        self._front_pages: dict[str, asyncio.Future[tuple[Image, ...]]] = {}

    def close(self) -> None:
        for reading in self._front_pages.values():
            reading.cancel()

    async def find(self, item: Item, story: Story, had: dict[Image, Photos]) -> Photos | None:
        """A post's album, or the first of an item's addresses that has a photo. None for a logo.

        `had` keeps the latest photo, which the story's next item often shares.
        """
        if story.post:
            return await see(self._runner, await self._album(item.images, story), item.images)
        failure: Exception | None = None
        for image in item.images + item.stand_ins:
            is_stand_in = image not in item.images
            if is_stand_in and story.page and image in await self._front_page(story.page):
                continue
            try:
                if image not in had:
                    had.clear()
                    had[image] = await see(
                        self._runner, await self._album((image,), story), (image,)
                    )
            except (BadInput, Unavailable) as error:
                failure = error
                continue
            if not had[image].shows_nothing:
                return replace(had[image], is_stand_in=is_stand_in)
        if failure:
            raise failure
        return None

    async def _album(self, images: tuple[Image, ...], story: Story) -> list[bytes]:
        """The operator's own posts are fetched as live ones are, and all else at a polite rate."""
        settings = self._runner.settings
        if story.post and not self._source.is_remote:
            return await self._runner.fetcher.fetch(images, story.post.folder)
        files: list[bytes] = []
        for image in images:
            await self._runner.load.room_for_photos()
            room = min(settings.max_image_bytes, settings.max_album_bytes - sum(map(len, files)))
            if image.url:
                headers = self._source.headers_for(image.url)
                files.append(await self._crawler.photo(image.url, room, headers))
            else:
                files += await self._runner.fetcher.fetch([image], None if story.post else Path())
        return files

    async def _front_page(self, page: str) -> tuple[Image, ...]:
        """The preview image of a site's front page is its default one."""

        async def read(front: str) -> tuple[Image, ...]:
            with suppress(BadInput, Unavailable):
                found = await self._crawler.page(front)
                return () if found.review else found.previews
            return ()

        front = urljoin(page, "/")
        if front not in self._front_pages:
            self._front_pages[front] = asyncio.ensure_future(read(front))
        return await asyncio.shield(self._front_pages[front])
