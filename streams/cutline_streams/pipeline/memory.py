"""The photo memory as a command uses it: which stores it reads, and which it writes."""

import asyncio
from collections.abc import Awaitable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Literal

import structlog

from cutline_models.memory import erasure
from cutline_models.memory.history import Stamp
from cutline_models.memory.keys import key_of
from cutline_models.memory.recall import Entered, Sighting, enter, recall
from cutline_models.memory.trust import trust_only
from cutline_models.memory.uses import Recollection
from cutline_schemas.post import Post
from cutline_schemas.review import Retraction
from cutline_streams.fetch.photo_store import PhotoStore
from cutline_streams.formats.platforms import AccountDeletion, Deletion
from cutline_streams.pipeline.settings import MemorySettings, TrustSettings
from cutline_streams.pipeline.store import Store

log = structlog.get_logger()

Mode = Literal["live", "import", "audit", "run"]
"""`live` and `import` write to the lasting memory, and `audit` only reads it. `run` has a memory
of its own that ends with it, and also reads the lasting one if `--memory` is given."""

SWEEP_SECONDS = 3600


class Memory:
    def __init__(self, lasting: Store | None, own: Store | None, photos: PhotoStore | None) -> None:
        """`photos` is the photo store that erasure reaches."""
        self.lasting = lasting
        self._stores = [store for store in (lasting, own) if store]
        self._photos = photos
        self.is_on = bool(self._stores)
        self.writable = next((store for store in self._stores if not store.read_only), None)

    async def enter(self, post: Post, stamp: Stamp) -> Entered:
        if not self._stores:
            if not post.public:
                await self._delete_own_files(post.id)
            return Entered("current")
        entered = await self._stores[-1].run(enter, post, stamp)
        if entered.is_tracked and not post.public:
            await self.sweep_files()
        return entered

    def recall(self, sighting: Sighting, remember: bool) -> Awaitable[Recollection | None]:
        """It is queued by the time this returns. Partitions' posts meet in the order of time."""
        at = sighting.stamp.at if sighting.stamp.log else None
        return _merged([store.run(recall, sighting, remember, at=at) for store in self._stores])

    async def delete(self, deletion: Deletion | AccountDeletion, stamp: Stamp) -> list[Retraction]:
        if isinstance(deletion, Deletion):
            work, name = erasure.delete_post, deletion.post_id
            await self._delete_own_files(name)
        else:
            work, name = erasure.delete_author, deletion.author_id
        if not self.writable:
            return []
        ended = await self.writable.run(work, name, stamp)
        if ended.posts:
            await self.sweep_files()
        return ended.retractions

    def owner_of_files(self, post_id: str) -> str | None:
        """With no memory to count who shows a file, each post's files are stored apart."""
        return None if self.is_on else key_of("post", post_id)

    async def trust(self, settings: TrustSettings) -> None:
        if self.writable:
            await self.writable.run(trust_only, settings.trusted_authors)

    async def keep_expiring(self, days: float) -> None:
        while self.writable:
            expired = await self.writable.run(erasure.expire, days)
            await self.sweep_files(even_with_no_store=True)
            await asyncio.sleep(0 if expired else SWEEP_SECONDS)

    async def sweep_files(self, *, even_with_no_store: bool = False) -> None:
        """The list outlasts a crash, and a `forget` that was not told of the photo store."""
        store = self.writable if self._photos or even_with_no_store else None
        while store and (names := await store.run(erasure.unused_files)):
            if self._photos:
                await asyncio.gather(*map(self._photos.delete, names))
            await store.run(erasure.files_are_gone, names)

    async def _delete_own_files(self, post_id: str) -> None:
        if self._photos and (owner := self.owner_of_files(post_id)):
            await self._photos.delete_owner(owner)


async def _merged(coming: Sequence[asyncio.Future[Recollection | None]]) -> Recollection | None:
    parts = await asyncio.gather(*coming)
    found = [part for part in parts if part]
    if not found:
        return None if parts else Recollection()
    uses = dict.fromkeys(use for part in found for use in part.uses)
    return replace(found[-1], uses=list(uses), trusted=any(part.trusted for part in found))


async def open_memory(
    stack: AsyncExitStack, settings: MemorySettings, mode: Mode, photos: PhotoStore | None = None
) -> Memory:
    lasting = own = None
    if mode != "run" or settings.memory:
        reading = mode in ("audit", "run")
        store = await stack.enter_async_context(Store(settings.memory_location, read_only=reading))
        if await store.open(create=not reading, patient=mode == "live"):
            lasting = store
        else:
            log.warning("there is no photo memory in that place", setting="--memory")
    if mode == "run":
        own = await stack.enter_async_context(Store(None))
        await own.open(create=True)
    return Memory(lasting, own, photos if mode in ("live", "import") else None)
