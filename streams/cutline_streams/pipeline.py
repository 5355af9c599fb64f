"""Takes each post through the detector's stages, many at a time.

While one batch is on the device, the posts behind it are fetched, decoded and parsed.
"""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self

import structlog

from cutline_models import probes
from cutline_models.detector import Detector
from cutline_models.errors import BadInput
from cutline_models.hardware import DeviceInfo, cores
from cutline_models.stages import Answers, Case, Prepared, Upload
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.post import Image, Post
from cutline_schemas.verdict import Photo, Source, Verdict
from cutline_streams import metrics
from cutline_streams.download import Network
from cutline_streams.fetch import Fetcher, resolve
from cutline_streams.formats.platforms import NotAPost
from cutline_streams.formats.posts import PostFormat
from cutline_streams.inputs import Input
from cutline_streams.load import Load
from cutline_streams.photo_store import PhotoStore
from cutline_streams.settings import PipelineSettings
from cutline_streams.stage import Stage

log = structlog.get_logger()

Outcome = Verdict | DeadLetter | NotAPost

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class Pipeline:
    """An async context manager: entering it starts the stages and waits until they are warm."""

    def __init__(
        self,
        detector: Detector,
        settings: PipelineSettings,
        network: Network | None = None,
        keep_photos: bool = True,
    ) -> None:
        self.detector = detector
        self.load = Load()
        self.format = PostFormat(settings)
        self._keep_photos = keep_photos and not detector.training
        self.store = PhotoStore(settings.photo_store) if settings.photo_store else None
        self.settings = settings
        self._network = network or Network()
        self._exit = AsyncExitStack()
        wait, timeout = settings.batch_wait, settings.model_timeout
        self._prepare: Stage[Upload, Prepared] = Stage(
            "prepare", detector.preparer, probes.upload, 0, timeout, _ONE_THREAD
        )
        self._encode: Stage[Prepared, Answers] = Stage(
            "encode", detector.encoder, lambda: probes.prepared(detector.sides), wait, timeout, {}
        )
        self._decide: Stage[Case, Verdict] = Stage(
            "decide", detector.decider, probes.case, 0, timeout, _ONE_THREAD
        )
        self.stages: list[Stage[Any, Any]] = [self._encode, self._prepare]
        if not detector.training:
            self.stages.append(self._decide)

    @property
    def device(self) -> DeviceInfo:
        info: DeviceInfo = self._encode.info
        return info

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            for stage in self.stages:
                stack.callback(stage.close)
            self.fetcher = Fetcher(self.settings, self.load, self._network)
            stack.push_async_callback(self.fetcher.aclose)
            log.info("loading models")
            await asyncio.gather(*(stage.add_process() for stage in self.stages))
            device = self.device
            metrics.GPU_MEMORY.labels("reserved").set_function(lambda: self.device.reserved_bytes)
            metrics.GPU_MEMORY.labels("total").set(device.total_bytes)
            self._size(device.is_gpu)
            spare = cores() - 4 if device.is_gpu else cores() // 8
            wanted = self.settings.prepare_processes or spare
            await asyncio.gather(*(self._prepare.add_process() for _ in range(wanted - 1)))
            log.info("models are warm", device=device.name, batch_size=self.batch_size)
            self._exit = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exit.aclose()

    def _size(self, is_gpu: bool) -> None:
        self.batch_size = self.settings.batch_size or (128 if is_gpu else 8)
        self._encode.batch_size = self._decide.batch_size = self.batch_size
        self._prepare.batch_size = min(self.batch_size, 16)
        # One batch computes, one waits ready, and the others are being fetched and prepared.
        self.load.limit = self.batch_size * (6 if is_gpu else 3)

    async def judge(self, event: Input, stored: Sequence[str] = ()) -> Outcome:
        """`stored` has the hashes of the post's photos, to take them from the store if it can."""
        post = None
        try:
            post = await self.format.read(event)
            if not isinstance(post, Post):
                return post
            return await self.verdict(post, event.folder, event.source, stored)
        except BadInput as error:
            if isinstance(post, Post):
                error.post_id = post.id
            return event.dead_letter(error)

    async def verdict(
        self,
        post: Post,
        folder: Path | None,
        source: Source | None = None,
        stored: Sequence[str] = (),
    ) -> Verdict:
        photos, answers = await self.observe(post, folder, stored)
        return await self._decide(Case(post, photos, answers, source))

    async def observe(
        self, post: Post, folder: Path | None, stored: Sequence[str] = ()
    ) -> tuple[list[Photo], Answers]:
        """Everything up to the decision, which is all that training needs."""
        photos, prepared = await self._fetch_and_prepare(post, folder, stored)
        return photos, await self._encode(prepared)

    async def embed(self, texts: Sequence[str]) -> Answers:
        """The backbone's embeddings of these very texts, as passages."""
        return await self._encode(probes.texts(texts))

    async def _fetch_and_prepare(
        self, post: Post, folder: Path | None, stored: Sequence[str]
    ) -> tuple[list[Photo], Prepared]:
        images = list(post.images)
        for place, sha256 in enumerate(stored[: len(images)]):
            if self.store and images[place].url and (kept := await self.store.get(sha256)):
                images[place] = Image(data=kept)
        with metrics.COMPUTE.labels("fetch").time():
            files = await self.fetcher.fetch(images, folder)
        with self.load.holding(photo_bytes=sum(map(len, files))):
            prepared = await self._prepare(Upload(post.text, post.lang, files))
            photos = []
            for image, data in zip(post.images, files, strict=True):
                sha256 = (
                    _hash(data) if len(data) < 1 << 20 else await asyncio.to_thread(_hash, data)
                )
                path = str(resolve(image.path, folder)) if image.path and folder else None
                photos.append(Photo(url=image.url, path=path, sha256=sha256))
                if self.store and self._keep_photos:
                    await self.store.put(sha256, data)
        return photos, prepared


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
