"""The photo memory as a command uses it: which stores it reads, and which it writes."""

import asyncio
import tempfile
from collections.abc import Awaitable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Literal

import structlog

from cutline_models.memory import erasure
from cutline_models.memory.opening import connect
from cutline_models.memory.recall import Sighting, recall
from cutline_models.memory.uses import Recollection
from cutline_schemas.post import Post
from cutline_streams.fetch.photo_store import PhotoStore
from cutline_streams.pipeline.settings import MemorySettings
from cutline_streams.pipeline.store import Store

log = structlog.get_logger()

Mode = Literal["live", "import", "audit", "run"]
"""`live` and `import` write to the lasting memory, and `audit` only reads it. `run` has a memory
of its own that ends with it, and also reads the lasting one if `--memory` is given."""

SWEEP_SECONDS = 3600


class Memory:
    def __init__(
        self, stores: list[Store], photos: PhotoStore | None, is_lasting: bool = False
    ) -> None:
        self.is_on, self.is_lasting = bool(stores), is_lasting
        self._stores = stores
        self._photos = photos
        self.writable = next((store for store in stores if not store.read_only), None)

    async def is_erased(self, post: Post, at: float) -> bool:
        """Whether a record of this time is from before its post's erasure."""
        asked = erasure.erased_at, post.id, post.author_id, at
        times = await asyncio.gather(*(store.run(*asked, at=at) for store in self._stores))
        return any(time is not None and at <= time for time in times)

    def recall(self, sighting: Sighting, remember: bool) -> Awaitable[Recollection]:
        """It is queued by the time this returns."""
        return _merged(
            [store.run(recall, sighting, remember, at=sighting.seen_at) for store in self._stores]
        )

    async def still_has(self, posts: Sequence[str]) -> set[str]:
        kept = await asyncio.gather(*(store.run(erasure.kept, posts) for store in self._stores))
        return set().union(*kept)

    async def erase(self, posts: Sequence[str], authors: Sequence[str], at: float) -> int:
        if not self.writable:
            return 0
        count = await self.writable.run(erasure.erase, posts, authors, at, at=at)
        if count and self._photos:
            await self._sweep_files(self.writable)
        return count

    async def keep_expiring(self, days: float) -> None:
        while self.writable:
            expired = await self.writable.run(erasure.expire, days)
            await self._sweep_files(self.writable)
            await asyncio.sleep(0 if expired else SWEEP_SECONDS)

    async def _sweep_files(self, store: Store) -> None:
        """The list outlasts a crash, and a `forget` that was not told of the photo store."""
        while names := await store.run(erasure.unused_files):
            if self._photos:
                await asyncio.gather(*map(self._photos.delete, names))
            await store.run(erasure.files_are_gone, names)


async def _merged(coming: list[asyncio.Future[Recollection]]) -> Recollection:
    parts = await asyncio.gather(*coming)
    uses = dict.fromkeys(use for part in parts for use in part.uses)
    return replace(parts[-1], uses=list(uses)) if parts else Recollection()


async def open_memory(
    stack: AsyncExitStack,
    settings: MemorySettings,
    mode: Mode,
    backbone: str | None,
    photos: PhotoStore | None,
) -> Memory:
    stores = []
    if mode != "run" or settings.memory:
        lasting = Store(connect(settings.memory_location, read_only=mode in ("audit", "run")))
        await stack.enter_async_context(lasting)
        if await lasting.open(backbone, patient=mode == "live"):
            stores.append(lasting)
        else:
            log.warning("there is no photo memory in that place, so no earlier use will be found")
    is_lasting = bool(stores)
    if mode == "run":
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="cutline-memory-"))
        stores.append(Store(connect(folder, durable=False)))
        await stack.enter_async_context(stores[-1])
        await stores[-1].open(backbone)
    return Memory(stores, None if mode == "run" else photos, is_lasting)
