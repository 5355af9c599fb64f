"""Takes each post through the detector's stages, many at a time.

While one batch is on the device, the posts behind it are fetched, decoded and parsed.
"""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Literal, Self

from cutline_models.detector import Detector
from cutline_models.errors import BadInput
from cutline_models.judge.messages import Hearing
from cutline_models.memory.recall import Sighting
from cutline_models.memory.uses import Recollection
from cutline_models.messages import Case, Upload
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.post import Image, Post
from cutline_schemas.verdict import JudgedPost, Photo, Verdict
from cutline_streams import metrics
from cutline_streams.fetch.download import Network
from cutline_streams.fetch.fetcher import PARK_AFTER, Fetcher, resolve
from cutline_streams.fetch.photo_store import PhotoStore
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.platforms import Deletion, NotAPost
from cutline_streams.formats.posts import PostFormat
from cutline_streams.pipeline.load import Load
from cutline_streams.pipeline.memory import Memory, Mode, open_memory
from cutline_streams.pipeline.models import ModelPools
from cutline_streams.pipeline.settings import PipelineSettings
from cutline_streams.pipeline.turns import Turn, Turns

Outcome = Verdict | DeadLetter | NotAPost | Literal["erased"]

LIVE_PATIENCE = 0.03
"""Seconds for which a post off a topic keeps its turn while it is fetched, and holds others up."""


@dataclass(frozen=True)
class Fetched:
    files: list[bytes]
    photos: list[Photo]


class Runner:
    """An async context manager: entering it starts the stages and waits until they are warm."""

    def __init__(
        self,
        detector: Detector,
        settings: PipelineSettings,
        network: Network | None = None,
        mode: Mode = "run",
    ) -> None:
        self.detector = detector
        self.settings = settings
        self.load = Load()
        self.format = PostFormat(settings)
        self.models = ModelPools(detector, settings)
        self.store = PhotoStore(settings.photo_store) if settings.photo_store else None
        self.memory = Memory([], None)
        self._mode = mode
        self._network = network or Network()
        self._turns = Turns()
        self._exit = AsyncExitStack()

    async def __aenter__(self) -> Self:
        detector, settings, mode = self.detector, self.settings, self._mode
        async with AsyncExitStack() as stack:
            if detector.remembers:
                backbone = detector.models.backbone
                self.memory = await open_memory(stack, settings, mode, backbone, self.store)
                if self.memory.is_lasting and mode != "import":
                    await asyncio.to_thread(detector.fetch_judge)
            stack.callback(self.models.close)
            self.fetcher = Fetcher(settings, self.load, self._network)
            stack.push_async_callback(self.fetcher.aclose)
            await self.models.start()
            # One batch computes, one waits ready, and the others are being fetched and prepared.
            self.load.limit = self.models.batch_size * (6 if self.models.device.is_gpu else 3)
            self._exit = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exit.aclose()

    async def judge(self, event: Input) -> Outcome:
        """For an event from a file."""
        try:
            post = await self.format.read(event)
        except BadInput as error:
            return event.dead_letter(error)
        if isinstance(post, Deletion):
            with self._turns.take() as turn:
                await turn.wait()
                await self.memory.erase([post.post_id], [], time.time())
        return await self.outcome(post, event) if isinstance(post, Post) else post

    async def outcome(
        self, post: Post, event: Input, stored: Sequence[str] = ()
    ) -> Verdict | DeadLetter | Literal["erased"]:
        """`stored` has the hashes of the post's photos, to take them from the store if it can."""
        if event.time is not None and await self.memory.is_erased(post, event.time):
            return "erased"
        try:
            return await self.verdict(post, event, stored)
        except BadInput as error:
            return event.dead_letter(error, post.id)

    async def verdict(
        self, post: Post, event: Input, stored: Sequence[str] = (), remember: bool = True
    ) -> Verdict:
        seen_at = event.time or post.timestamp
        async with self._fetched_in_turn(post, event.folder, stored) as (fetched, turn):
            answers, seen = await self.models.perceive(
                Upload(post.text, post.lang, fetched.files, remember)
            )
            judged = JudgedPost.of(post, fetched.photos)
            sighting = Sighting(post.id, judged, post.public, seen_at, seen)
            if self.memory.is_on:
                await turn.wait()
            recalling = self.memory.recall(sighting, remember)
            turn.leave()
            recollection = await recalling
            await self._keep(fetched, recollection)
        posted, findings = _day(post, event), []
        if uses := recollection.uses:
            known = {use.image: fetched.files[use.image] for use in uses}
            findings = await self.models.judge(Hearing(judged, post.lang, known, uses, posted))
        case = Case(post, fetched.photos, answers, event.source, posted, recollection, findings)
        verdict = await self.models.decide(case)
        return verdict.model_copy(update={"precision": self.models.device.precision})

    @asynccontextmanager
    async def _fetched_in_turn(
        self, post: Post, folder: Path | None, stored: Sequence[str]
    ) -> AsyncIterator[tuple[Fetched, Turn]]:
        """Posts reach the memory in the order that they came, but none waits for a slow host."""
        patience = PARK_AFTER if self._mode == "run" else LIVE_PATIENCE
        with self._turns.take() as turn:
            timer = asyncio.get_running_loop().call_later(patience, turn.leave)
            try:
                fetched = await self.fetch(post, folder, stored)
            finally:
                timer.cancel()
            with (
                self._turns.take() if turn.left else turn as current,
                self.load.holding(photo_bytes=sum(map(len, fetched.files))),
            ):
                yield fetched, current

    async def fetch(self, post: Post, folder: Path | None, stored: Sequence[str] = ()) -> Fetched:
        images = list(post.images)
        for index, sha256 in enumerate(stored[: len(images)]):
            if self.store and images[index].url and (kept := await self.store.get(sha256)):
                images[index] = Image(data=kept)
        with metrics.COMPUTE.labels("fetch").time():
            files = await self.fetcher.fetch(images, folder)
        photos = []
        for image, data in zip(post.images, files, strict=True):
            sha256 = _hash(data) if len(data) < 1 << 20 else await asyncio.to_thread(_hash, data)
            path = str(resolve(image.path, folder)) if image.path and folder else None
            photos.append(Photo(url=image.url, path=path, sha256=sha256, alt=image.alt))
        return Fetched(files, photos)

    async def _keep(self, fetched: Fetched, recollection: Recollection) -> None:
        """Only once the memory has a record, through which a deletion will find the files."""
        if self.store and self._mode != "audit" and not recollection.erased:
            for photo, data in zip(fetched.photos, fetched.files, strict=True):
                await self.store.put(photo.sha256, data)


def _day(post: Post, event: Input) -> date | None:
    """A post shows its own date, so that is what "today" means, unless it lies in the future."""
    received = None if event.time is None else datetime.fromtimestamp(event.time, UTC)
    return min((each.date() for each in (post.created_at, received) if each), default=None)


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
