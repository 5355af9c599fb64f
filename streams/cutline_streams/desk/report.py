"""The report: cases and their photos as one HTML page that needs no network."""

import asyncio
import base64
import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import starmap
from pathlib import Path

import structlog

from cutline_schemas.verdict import Photo, Verdict
from cutline_streams.desk.pages import STATIC, main_use, render
from cutline_streams.desk.photos import GONE, Photos, Shown, is_inline, records, sha256_of
from cutline_streams.desk.search import SPELLINGS
from cutline_streams.desk.summary import KINDS, Summary
from cutline_streams.formats.files import read_posts
from cutline_streams.worker.settings import WorkerSettings

log = structlog.get_logger()

SIDE = 640
Embedded = dict[tuple[str, str, int], Shown]
"""By the verdict's id, "post" or "use", and the index."""


def report_page(summary: Summary, embedded: Embedded, title: str) -> str:
    script = "".join((STATIC / name).read_text("utf-8") for name in ("card.js", "report.js"))
    return render(
        "report.html",
        summary=summary,
        embedded=embedded,
        title=title,
        kinds=KINDS,
        spellings=SPELLINGS,
        made=datetime.now(UTC),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


async def embed_photos(
    verdicts: Sequence[Verdict], photos: Photos, settings: WorkerSettings, posts: Path | None
) -> Embedded:
    """Inline photos come from the file `posts`, or else from their topic in one pass."""
    wanted = {
        photo.sha256: (verdict, photo) for verdict in verdicts for photo in verdict.post.images
    }
    found: dict[str, Shown] = {}
    embedded: Embedded = {}
    slots = asyncio.Semaphore(16)

    async def find(verdict: Verdict, photo: Photo) -> None:
        async with slots:
            if data := await photos.fetched(verdict, photo):
                found[photo.sha256] = await photos.scaled(data, SIDE)

    async def find_earlier(verdict: Verdict) -> None:
        async with slots:
            if (index := main_use(verdict)) is not None:
                embedded[verdict.id, "use", index] = await photos.of_use(verdict, index, SIDE)

    await asyncio.gather(*starmap(find, wanted.values()), *map(find_earlier, verdicts))
    if inline := {name for name, (_, photo) in wanted.items() if is_inline(photo)} - set(found):
        lacking = (v for v in verdicts if any(photo.sha256 in inline for photo in v.post.images))
        sources = [verdict.source for verdict in lacking if verdict.source]
        async for data in photos.inline(read_posts(posts) if posts else records(settings, sources)):
            if (name := sha256_of(data)) in wanted and name not in found:
                found[name] = await photos.scaled(data, SIDE)
    if missing := len(wanted) - len(found):
        log.warning(
            "photos are gone or changed; --photo-store or --posts may have them", photos=missing
        )
    for verdict in verdicts:
        for index, photo in enumerate(verdict.post.images):
            embedded[verdict.id, "post", index] = found.get(photo.sha256, GONE)
    return embedded
