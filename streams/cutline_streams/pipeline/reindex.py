"""Embeds again, from their stored sketches, the photos that another model put in the memory."""

import asyncio
from time import monotonic

import structlog

from cutline_models.errors import BadInput, SetupError
from cutline_models.memory import photo_index
from cutline_streams.pipeline.models import ModelPools
from cutline_streams.pipeline.store import Store

log = structlog.get_logger()

BATCH = 128
LOG_SECONDS = 30


async def reindex(store: Store, models: ModelPools) -> None:
    """Returns once every photo can be found. Await it before the first look-up.

    Each batch is committed by itself, so a run that is killed resumes. Workers that start together
    share the work.
    """
    while others := await store.run(photo_index.other_finders, models.finder):
        if not store.read_only:
            await _replace(store, models, others[0])
        elif others[0] is None:  # No running worker uses these embeddings: they are of format 1.
            async with Store(store.location) as writable:
                await writable.open()
                await _replace(writable, models, None)
        else:
            raise SetupError(
                "The photo memory was indexed by another release of Cutline. Start a worker or "
                "`cutline memory import` of this release on it first, or on a copy."
            )


async def _replace(store: Store, models: ModelPools, old: str | None) -> None:
    logged = -float("inf")
    while sketches := await store.run(photo_index.sketches_by, old, BATCH):
        if monotonic() > logged + LOG_SECONDS:
            left, logged = await store.run(photo_index.count_by, old), monotonic()
            log.info("indexing the photo memory from its sketches", photos_left=left)
        try:
            embeddings = await asyncio.gather(*map(models.embed_sketch, sketches.values()))
        except BadInput as error:
            raise SetupError(f"A sketch in the photo memory is damaged: {error}") from None
        photos = list(zip(sketches, embeddings, strict=True))
        await store.run(photo_index.set_embeddings, photos, models.finder)
    log.info("the photo memory is indexed")
