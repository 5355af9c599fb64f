"""The Python API."""

import asyncio
import base64
import json
import os
import threading
from collections.abc import Awaitable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from cutline.logs import default_logging
from cutline.settings import load_settings
from cutline_models.detector import Detector
from cutline_models.errors import BadInput, SetupError
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.post import Post
from cutline_schemas.verdict import Verdict
from cutline_streams.fetch.fetcher import resolve
from cutline_streams.formats.files import image_field, read_posts
from cutline_streams.formats.inputs import Input, read_post
from cutline_streams.pipeline.runner import Runner
from cutline_streams.sources.archive import load_archive

__all__ = ["BadInput", "Cutline", "DeadLetter", "Post", "SetupError", "Verdict"]

Photo = str | os.PathLike[str] | bytes
"""A path, a URL, or a file's bytes."""
Result = TypeVar("Result")


class Cutline:
    """The detector, with its models loaded until `close` or the end of a `with` block.

    It takes any setting as a keyword argument. Calls from several threads share micro-batches.
    The posts that it scans are remembered until it is closed.
    """

    def __init__(self, **settings: Any) -> None:
        default_logging()
        loaded = load_settings(**settings)
        self._runner = Runner(Detector(loaded), loaded)
        # A loop of its own lets this work in a notebook, or beside the caller's own loop.
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        try:
            self._wait(self._runner.__aenter__())
            if loaded.archive:
                self._wait(load_archive(self._runner, loaded.archive))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def check(
        self, photo: Photo | Sequence[Photo], caption: str, lang: str | None = None
    ) -> Verdict:
        """Judge one photo, or an album, under a caption. Raises `BadInput` if it cannot be read."""
        photos = [photo] if isinstance(photo, str | os.PathLike | bytes) else photo
        images = [
            {"data": each} if isinstance(each, bytes) else {image_field(str(each)): str(each)}
            for each in photos
        ]
        post = read_post({"id": "check", "text": caption, "lang": lang, "images": images})
        return self._wait(self._runner.verdict(post, Input(b"", folder=Path()), remember=False))

    def scan(
        self,
        posts: str | os.PathLike[str] | Iterable[Post | Mapping[str, Any]],
        *,
        folder: str | os.PathLike[str] | None = None,
    ) -> Iterator[Verdict | DeadLetter]:
        """One outcome for each post, in order, from a file of posts or from an iterable.

        A post from an iterable may be a stranger's, so a photo's `path` in one is read only if it
        lies inside `folder`. The paths in a file are relative to the file.
        """
        judge = self._runner.judge
        if isinstance(posts, str | os.PathLike):
            if folder is not None:
                raise SetupError("`folder` is for an iterable: a file's paths are relative to it")
            events = read_posts(Path(posts))
        else:
            root = None if folder is None else Path(os.path.abspath(folder))  # noqa: PTH100
            events = (_event(post, root) for post in posts)
            judge = self._confined if root else judge
        outcomes = self._runner.load.in_order(events, judge)
        try:
            while outcome := self._wait(anext(outcomes, None)):
                if isinstance(outcome, Verdict | DeadLetter):
                    yield outcome
        finally:
            if self._thread.is_alive() and not outcomes.ag_running:  # type: ignore[attr-defined]
                self._wait(outcomes.aclose())

    def close(self) -> None:
        async def stop() -> None:
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)
            await self._runner.__aexit__()

        if self._thread.is_alive():
            self._wait(stop())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _confined(self, event: Input) -> Any:
        """Judge a post, unless one of its paths leads out of the event's folder."""
        assert event.folder
        try:
            post = await self._runner.format.read(event)
        except BadInput as error:
            return event.dead_letter(error)
        for index, image in enumerate(post.images if isinstance(post, Post) else ()):
            file = resolve(image.path or "", event.folder)
            if ".." in file.parts or not file.is_relative_to(event.folder):
                refusal = BadInput("image_forbidden", f"images[{index}] is outside of the folder")
                return event.dead_letter(refusal, getattr(post, "id", None))
        return await self._runner.judge(event)

    def _wait(self, work: Awaitable[Result]) -> Result:
        async def run() -> Result:
            return await work

        if not self._thread.is_alive():
            raise SetupError("This Cutline is closed")
        return asyncio.run_coroutine_threadsafe(run(), self._loop).result()


def _event(post: Post | Mapping[str, Any], folder: Path | None) -> Input:
    value = post.model_dump_json() if isinstance(post, Post) else json.dumps(post, default=_plain)
    return Input(value.encode(), folder=folder)


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return dict(value) if isinstance(value, Mapping) else str(value)
