"""Imports one source into the photo memory, for `memory import` and for `--archive`."""

import asyncio
from collections import Counter
from pathlib import Path

import structlog

from cutline_models.errors import BadInput, SetupError, Unavailable
from cutline_schemas.dead_letter import DeadLetter
from cutline_streams.pipeline.runner import Runner
from cutline_streams.sources.crawler import Crawler
from cutline_streams.sources.importing import Pass, Report
from cutline_streams.sources.source import Source

log = structlog.get_logger()


async def import_source(runner: Runner, source: Source, report: Report) -> Counter[str]:
    """Gives the count of each outcome. What is there already is not fetched again."""
    crawler = Crawler(runner.fetcher.web, runner.settings, source.requests_per_second)
    one = Pass(runner, crawler, source, report, following=False)
    try:
        await one.run()
    except (BadInput, Unavailable) as error:
        raise SetupError(f"{source.name} could not be read: {error}") from None
    return one.counts


async def load_archive(runner: Runner, path: Path) -> None:
    """For a run that goes on to judge posts. What cannot be read is logged."""

    def report(_: str, letter: DeadLetter | None) -> None:
        if letter:
            log.warning("left out of the archive", line=letter.line, why=letter.message)

    await asyncio.to_thread(runner.detector.fetch_judge)
    counts = await import_source(
        runner, Source.of(str(path), runner.settings, source_name=None), report
    )
    if set(counts) == {"unreadable"}:
        raise SetupError(f"No post of the archive {path} could be read")
    log.info("archive read", **counts)
