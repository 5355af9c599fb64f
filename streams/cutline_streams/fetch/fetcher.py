"""The fetch stage: a post's photos as bytes, and what to do while a host is failing."""

import asyncio
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import monotonic

from yarl import URL

from cutline_models.errors import BadInput, Unavailable
from cutline_schemas.post import Image
from cutline_streams import metrics
from cutline_streams.fetch.addresses import own_host
from cutline_streams.fetch.buffers import Buffer, Buffers, Dropped
from cutline_streams.fetch.download import Busy, Network, Web, parse_url
from cutline_streams.fetch.hosts import LONGEST_HOLD, SLOW, Host, Hosts
from cutline_streams.fetch.photos import download
from cutline_streams.fetch.settings import FetchSettings
from cutline_streams.fetch.wait import Postponed, Wait
from cutline_streams.pipeline.load import MAX_BYTES, Load

PARK_AFTER = 0.5
"""Seconds after which a post that waits on a stranger stops counting against the work in hand."""
LINGER = 10
"""Seconds for which an album keeps the photos that it has, while it tries again for another."""


@dataclass
class _Attempt:
    """One go at all of a post's photos."""

    images: Sequence[Image]
    folder: Path | None
    in_worker: bool
    buffer: Buffer
    missing: dict[int, Wait]
    started: float = field(default_factory=monotonic)
    sizes: dict[int, int] = field(default_factory=dict)


class Fetcher:
    def __init__(self, settings: FetchSettings, load: Load, network: Network) -> None:
        self._settings = settings
        self._load = load
        self.web = Web(settings.own_hosts, network)
        self.hosts = Hosts(settings)
        self.buffers = Buffers(lambda: load.photo_bytes > 1.5 * MAX_BYTES)

    async def aclose(self) -> None:
        await self.web.aclose()

    async def fetch(
        self, images: Sequence[Image], folder: Path | None, wait: Wait | None = None
    ) -> list[bytes]:
        """The photos' files. Paths are relative to `folder`, and without one they are refused.

        A caller that can put the post aside gives its `wait`, and gets `Postponed` if a photo
        cannot be had yet. Any other waits here, as all do while an own host is down.
        """
        if not any(image.url for image in images):
            sizes: dict[int, int] = {}
            return [await self._local(each, n, folder, sizes) for n, each in enumerate(images)]
        in_worker, wait = wait is not None, wait or Wait()
        names = [self._host_name(image) for image in images]
        with self._parking(any(name and not self.hosts[name].own for name in names)):
            while True:
                try:
                    return await self._attempt(images, names, folder, wait, in_worker)
                except Postponed as error:
                    wait = error.wait
                host = self.hosts[wait.host]
                pauses = host.own and (host.down or not wait.strikes)
                if in_worker and not pauses:
                    raise Postponed(wait)
                gauge = metrics.WAITING.labels("own_host")
                with gauge.track_inprogress() if pauses and wait.failure else nullcontext():
                    await asyncio.sleep(wait.due - monotonic())

    async def _attempt(
        self,
        images: Sequence[Image],
        names: list[str],
        folder: Path | None,
        wait: Wait,
        in_worker: bool,
    ) -> list[bytes]:
        """The photo that held the post up goes first, so that its failure wastes no download."""
        missing = {n: Wait(wait.since, photo=n, host=name) for n, name in enumerate(names)}
        tasks: list[asyncio.Task[None]] = []
        try:
            async with self.buffers.open() as buffer:
                attempt = _Attempt(images, folder, in_worker, buffer, missing)
                if wait.photo is not None:
                    missing[wait.photo] = wait
                    await self._one(attempt, wait.photo, lingers=False)
                lingers = len(images) > 1
                tasks = [asyncio.create_task(self._one(attempt, n, lingers)) for n in missing]
                await asyncio.gather(*tasks)
                return [b"".join(buffer.chunks.get(n, ())) for n in range(len(images))]
        except Dropped:
            slowest = max(missing.values(), key=lambda each: bool(each.failure), default=wait)
            raise Postponed(replace(slowest, due=max(slowest.due, _soon()))) from None
        finally:
            for task in tasks:
                task.cancel()

    async def _one(self, attempt: _Attempt, index: int, lingers: bool) -> None:
        image = attempt.images[index]
        if image.url is None:
            data = await self._local(image, index, attempt.folder, attempt.sizes)
            await self.buffers.add(attempt.buffer, index, data)
        else:
            with _naming(index):
                await self._download(attempt, index, _url(image), lingers)
        del attempt.missing[index]

    async def _local(
        self, image: Image, index: int, folder: Path | None, sizes: dict[int, int]
    ) -> bytes:
        with _naming(index):
            if image.data is not None:
                self._count(sizes, index, len(image.data))
                return image.data
            return await asyncio.to_thread(
                read_path, image.path or "", folder, lambda size: self._count(sizes, index, size)
            )

    async def _download(self, attempt: _Attempt, index: int, url: URL, lingers: bool) -> None:
        host = self.hosts[attempt.missing[index].host]
        while wait := await self._try(attempt, index, url, host):
            attempt.missing[index] = wait
            if self.hosts.is_overdue(wait, attempt.in_worker):
                why = wait.failure or host.failure
                raise BadInput("image_unavailable", f"could not be had from {url.host}: {why}")
            worth_it = lingers and (attempt.buffer.size or not host.down)
            if not worth_it or wait.due > attempt.started + LINGER:
                raise Postponed(wait)
            await asyncio.sleep(wait.due - monotonic())

    async def _try(self, attempt: _Attempt, index: int, url: URL, host: Host) -> Wait | None:
        """At most one request. Gives None if the photo has arrived, or else its new wait."""
        wait = attempt.missing[index]
        if host.is_jammed(wait) or not host.admits(wait):
            return replace(wait, due=_soon())
        async with host.slots:
            await self._load.room_for_photos()
            await self.buffers.make_room(attempt.buffer)
            if not host.admits(wait):
                return replace(wait, due=_soon())
            try:
                with host.asking(wait):
                    hurried = host.down and not (host.own or host.is_probed(wait))
                    await self._read(attempt, index, url, SLOW if hurried else None)
            except Unavailable as error:
                self.buffers.discard(attempt.buffer, index)
                attempt.sizes.pop(index, None)
                self.hosts.together.record(failed=True)
                host.failed(error)
                return self._after(error, wait, host, attempt.in_worker)
            except BadInput as error:
                if error.cause != "image_forbidden":  # Even a 404 shows that the host is up.
                    self._succeeded(host)
                raise
        self._succeeded(host)
        return None

    async def _read(self, attempt: _Attempt, index: int, url: URL, silence: float | None) -> None:
        async with aclosing(download(self.web, url, self._settings, silence)) as chunks:
            async for chunk in chunks:
                self._count(attempt.sizes, index, attempt.sizes.get(index, 0) + len(chunk))
                await self.buffers.add(attempt.buffer, index, chunk)

    def _after(self, error: Unavailable, wait: Wait, host: Host, in_worker: bool) -> Wait:
        """The pause grows with the wait so far, unless the host asked for a longer one."""
        longest = 60 if in_worker and not host.own else 10
        pause = min(max((monotonic() - wait.since) / 2, 0.25), longest) * random.uniform(0.5, 1)
        asked = error.retry_after if isinstance(error, Busy) else None
        return replace(
            wait,
            due=monotonic() + max(pause, min(asked or 0, LONGEST_HOLD)),
            failure=str(error),
            strikes=wait.strikes + (wait.failure is not None and host.served > wait.served),
            served=host.served,
        )

    def _succeeded(self, host: Host) -> None:
        host.succeeded()
        self.hosts.together.record(failed=False)

    def _count(self, sizes: dict[int, int], index: int, size: int) -> None:
        sizes[index] = size
        for total, limit, what in [
            (size, self._settings.max_image_bytes, "is"),
            (sum(sizes.values()), self._settings.max_album_bytes, "brings the post to"),
        ]:
            if total > limit:
                raise BadInput("image_too_large", f"{what} more than {limit:,} bytes")

    def _host_name(self, image: Image) -> str:
        """The operator's entry, or HOST:PORT. Empty if the photo has no URL that can be read."""
        try:
            url = _url(image)
            name = f"{url.host}:{url.port}" if url.host else ""
            return name and (own_host(url, self._settings.own_hosts) or name)
        except (BadInput, ValueError):
            return ""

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
        raise BadInput(
            "image_forbidden",
            "is a path, which is never read off a topic, nor by the API's scan without `folder`",
        )
    file = resolve(path, folder)
    try:
        if not file.is_file():
            raise BadInput("image_unavailable", f"is not a file: {file}")
        count(file.stat().st_size)
        return file.read_bytes()
    except (OSError, ValueError) as error:
        raise BadInput("image_unavailable", f"could not be read: {error}") from None


def resolve(path: str, folder: Path) -> Path:
    """A path that was typed on Windows works too."""
    return (folder / path.replace("\\", "/")).absolute()


def _url(image: Image) -> URL:
    try:
        return parse_url(image.url or "")
    except ValueError:
        raise BadInput("image_forbidden", "is not a valid URL") from None


def _soon() -> float:
    return monotonic() + random.uniform(0.25, 1)


@contextmanager
def _naming(index: int) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(error.cause, f"images[{index}] {error}") from None
