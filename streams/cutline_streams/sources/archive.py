"""Puts an archive's posts into the photo memory, as trusted."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Literal

import structlog

from cutline_models.errors import BadInput, SetupError
from cutline_models.memory.archive import Entry, put, status
from cutline_models.memory.uses import Origin, Provenance, digest
from cutline_models.messages import Upload
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.post import Post
from cutline_streams.formats.files import read_posts
from cutline_streams.formats.inputs import Input, read_label, read_post
from cutline_streams.pipeline.runner import Runner

log = structlog.get_logger()

Imported = Literal["added", "known", "not_public", "no_photo", "erased"]


def import_posts(runner: Runner, events: Iterator[Input]) -> AsyncIterator[Imported | DeadLetter]:
    """A post that is there already costs no pass of the model, so a second run resumes."""
    store = runner.memory.writable
    if not store:
        raise SetupError("An archive needs the photo memory, which --no-memory turns off")

    async def add(post: Post, origin: Origin, folder: Path | None) -> Imported:
        if not post.public:
            return "not_public"
        provenance = Provenance(post.author_id, post.url)
        revision = digest(post.model_dump(mode="json"))
        entry = Entry(
            None, post.id, post.text, origin, post.timestamp, provenance, revision, post.author_id
        )
        if reason := await store.run(status, entry):
            return reason
        fetched = await runner.fetch(post, folder)
        with runner.load.holding(photo_bytes=sum(map(len, fetched.files))):
            _, seen = await runner.models.perceive(Upload("", None, fetched.files))
        hashes, urls = [each.sha256 for each in fetched.photos], [each.url for each in post.images]
        return await store.run(put, entry, hashes, seen, urls)

    async def outcome(event: Input) -> Imported | DeadLetter:
        post = None
        try:
            fields = event.fields(runner.settings.max_post_bytes)
            post = read_post(fields)
            origin: Origin = "upheld" if read_label(fields, "consistent") else "archive"
            return await add(post, origin, event.folder)
        except BadInput as error:
            return event.dead_letter(error, post and post.id)

    return runner.load.in_order(events, outcome)


async def load_archive(runner: Runner, path: Path) -> None:
    """For a run that goes on to judge posts. A line that cannot be read is logged."""
    imports = import_posts(runner, read_posts(path))
    await asyncio.to_thread(runner.detector.fetch_judge)
    counts: Counter[str] = Counter()
    async for outcome in imports:
        if isinstance(outcome, DeadLetter):
            log.warning("left out of the archive", line=outcome.line, why=outcome.message)
        counts[outcome if isinstance(outcome, str) else "unreadable"] += 1
    if set(counts) == {"unreadable"}:
        raise SetupError(f"No post of the archive {path} could be read")
    log.info("archive read", **counts)
