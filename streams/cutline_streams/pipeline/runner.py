"""Takes each post through the detector's stages, many at a time.

While one batch is on the device, the posts behind it are fetched, decoded and parsed.
"""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Self

from cutline_models.detector import Detector
from cutline_models.errors import BadInput
from cutline_models.judge.messages import Hearing
from cutline_models.memory.history import Stamp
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
from cutline_streams.fetch.wait import Wait
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.platforms import AccountDeletion, Deletion, NotAPost
from cutline_streams.formats.posts import PostFormat
from cutline_streams.pipeline.load import Load
from cutline_streams.pipeline.memory import Memory, Mode, open_memory
from cutline_streams.pipeline.models import ModelPools
from cutline_streams.pipeline.origin import Origin, stamp_of
from cutline_streams.pipeline.reindex import reindex
from cutline_streams.pipeline.settings import PipelineSettings
from cutline_streams.pipeline.turns import Turn, Turns

Outcome = Verdict | DeadLetter | NotAPost

LIVE_PATIENCE = 0.03
"""Seconds for which a post off a topic keeps its turn while it is fetched, and holds others up."""


@dataclass(frozen=True)
class Fetched:
    files: list[bytes]
    photos: list[Photo]


@dataclass(frozen=True)
class Judged:
    verdict: Verdict
    version: int | None
    """The post's row in the memory."""
    reports: bool
    """Whether its caption reports something."""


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
        self.load = Load(24)
        self.format = PostFormat(settings)
        self.models = ModelPools(detector, settings)
        self.store = PhotoStore(settings.photo_store) if settings.photo_store else None
        self.memory = Memory(None, None, self.store if mode == "live" else None)
        self._mode = mode
        self._network = network or Network()
        self._turns = Turns()
        self._exit = AsyncExitStack()
        self._starting, self._has_started = asyncio.Lock(), False

    async def __aenter__(self) -> Self:
        detector, settings, mode = self.detector, self.settings, self._mode
        async with AsyncExitStack() as stack:
            if detector.remembers:
                self.memory = await open_memory(stack, settings, mode, self.store)
                if self.memory.lasting and mode != "import":
                    await asyncio.to_thread(detector.fetch_judge)
                if mode in ("live", "run"):
                    await self.memory.trust(settings)
            stack.callback(self.models.close)
            self.fetcher = Fetcher(settings, self.load, self._network)
            stack.push_async_callback(self.fetcher.aclose)
            if mode != "import":
                await self.start_models()
            self._exit = stack.pop_all()
        return self

    async def start_models(self) -> None:
        """An import calls this at each photo, so one that finds nothing new loads no model."""
        async with self._starting:
            if self._has_started:
                return
            await self.models.start()
            if self.memory.lasting:
                await reindex(self.memory.lasting, self.models)
                if self._mode != "run" and self.models.has_cores_to_spare:
                    await self.memory.lasting.move_to_child()
                    await self.models.start_search(self.settings.memory_location)
            # One batch computes, one waits ready, and the others are being fetched and prepared.
            self.load.limit = self.models.batch_size * (6 if self.models.device.is_gpu else 3)
            self._has_started = True

    async def __aexit__(self, *_: object) -> None:
        await self._exit.aclose()

    async def judge(self, event: Input) -> Outcome:
        """For an event from a file."""
        try:
            post = await self.format.read(event)
        except BadInput as error:
            return event.dead_letter(error)
        if isinstance(post, Deletion | AccountDeletion):
            with self._turns.take() as turn:
                await turn.wait()
                await self.memory.delete(post, Stamp())
        if not isinstance(post, Post):
            return post
        try:
            return await self.verdict(post, event)
        except BadInput as error:
            return event.dead_letter(error, post.id)

    async def verdict(self, post: Post, event: Input, remember: bool = True) -> Verdict:
        """For a post that is not from a topic, and so always gets a verdict or `BadInput`."""
        judged = await self.judged(post, event, remember=remember)
        assert judged
        return judged.verdict

    async def judged(
        self,
        post: Post,
        event: Input,
        stored: Sequence[str] = (),
        round_: int = 0,
        remember: bool = True,
    ) -> Judged | None:
        """None if the post has been erased, or made private, since this record of it.

        `stored` has the hashes of the post's photos, to take them from the store if it can.
        """
        stamp = stamp_of(event, post.created_at)
        async with self._fetched_in_turn(post, event, stored) as (fetched, turn):
            upload = Upload(post.text, post.lang, fetched.files, remember)
            answers, seen = await self.models.perceive(upload)
            shown = JudgedPost.of(post, fetched.photos)
            if self.memory.is_on:
                await turn.wait()
            recalling = self.memory.recall(Sighting(post.id, shown, seen, stamp, round_), remember)
            turn.leave()
            if not (recollection := await recalling):
                return None
            await self._keep(post, fetched, recollection)
            posted, findings = _day(post, stamp), []
            if uses := recollection.uses:
                known = {use.image: fetched.files[use.image] for use in uses}
                findings = await self.models.judge(Hearing(shown, post.lang, known, uses, posted))
        case = Case(post, fetched.photos, answers, event.source, posted, recollection, findings)
        verdict = await self.models.decide(case)
        verdict.precision = self.models.device.precision
        if stamp.redriven and (origin := Origin.of(event)):
            verdict.redriven_from = origin.source
        return Judged(verdict, recollection.version, answers.caption.reports)

    @asynccontextmanager
    async def _fetched_in_turn(
        self, post: Post, event: Input, stored: Sequence[str]
    ) -> AsyncIterator[tuple[Fetched, Turn]]:
        """Posts reach the memory in the order that they came, but none waits for a slow host."""
        patience = PARK_AFTER if self._mode == "run" else LIVE_PATIENCE
        with ExitStack() as stack:
            turn = stack.enter_context(self._turns.take())
            timer = asyncio.get_running_loop().call_later(patience, turn.leave)
            stack.callback(timer.cancel)
            try:
                fetched = await self.fetch(post, event.folder, stored, event.wait)
                timer.cancel()
                turn = stack.enter_context(self._turns.take()) if turn.left else turn
                with self.load.holding(photo_bytes=sum(map(len, fetched.files))):
                    yield fetched, turn
            except BadInput:
                if not (event.source or post.public):  # It leaves the memory all the same.
                    await turn.wait()
                    await self.memory.enter(post, Stamp())
                raise

    async def fetch(
        self, post: Post, folder: Path | None, stored: Sequence[str] = (), wait: Wait | None = None
    ) -> Fetched:
        images, owner = list(post.images), self.memory.owner_of_files(post.id)
        for index, sha256 in enumerate(stored[: len(images)]):
            if self.store and images[index].url and (kept := await self.store.get(sha256, owner)):
                images[index] = Image(data=kept)
        with metrics.COMPUTE.labels("fetch").time():
            files = await self.fetcher.fetch(images, folder, wait)
        photos = []
        for image, data in zip(post.images, files, strict=True):
            sha256 = _hash(data) if len(data) < 1 << 20 else await asyncio.to_thread(_hash, data)
            path = str(resolve(image.path, folder)) if image.path and folder else None
            photos.append(Photo(url=image.url, path=path, sha256=sha256, alt=image.alt))
        return Fetched(files, photos)

    async def _keep(self, post: Post, fetched: Fetched, recollection: Recollection) -> None:
        """Only where a deletion will find the files: by the memory's record, or by the post."""
        owner = self.memory.owner_of_files(post.id)
        if (
            self.store
            and self._mode != "audit"
            and (post.public if owner else recollection.is_kept)
        ):
            for photo, data in zip(fetched.photos, fetched.files, strict=True):
                await self.store.put(photo.sha256, data, owner)


def _day(post: Post, stamp: Stamp) -> date | None:
    """A post shows its own date, so that is what "today" means, unless it lies in the future."""
    received = datetime.fromtimestamp(stamp.at, UTC) if stamp.log and stamp.at else None
    return min((each.date() for each in (post.created_at, received) if each), default=None)


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
