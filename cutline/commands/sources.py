"""Commands that fill the photo memory."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from cutline.commands.base import command
from cutline.settings import Settings
from cutline.terminal import print_json, progress
from cutline_models.settings import DetectorSettings
from cutline_schemas.dead_letter import DeadLetter
from cutline_streams.pipeline.settings import PipelineSettings
from cutline_streams.sources.settings import FollowSettings, ReadingSettings, SourceOptions

if TYPE_CHECKING:
    from cutline_streams.pipeline.runner import Runner


@command(SourceOptions, ReadingSettings, DetectorSettings, PipelineSettings)
@click.argument("address", metavar="SOURCE")
async def import_(settings: Settings, address: str) -> int:
    """Remember the trusted captions and known lies of a source.

    SOURCE is a file, a folder, a URL, or - for standard input. It may hold RSS or Atom, IPTC ninjs,
    photos with embedded captions, ClaimReview or MediaReview, or posts as JSON or CSV. The status
    is 1 if an item could not be read, and a post that could not is printed as a dead letter.
    """
    import structlog

    from cutline_streams.sources.archive import import_source
    from cutline_streams.sources.source import Source

    source = Source.of(address, settings)
    async with _runner(settings) as runner:
        with progress("importing") as step:

            def report(_: str, dead_letter: DeadLetter | None) -> None:
                if dead_letter:
                    print_json(dead_letter)
                step()

            counts = await import_source(runner, source, report)
    structlog.get_logger().info("imported", source=source.name, **counts)
    return int("unreadable" in counts)


@command(FollowSettings, ReadingSettings, DetectorSettings, PipelineSettings)
@click.argument(
    "path", metavar="[LIST]", required=False, type=click.Path(True, dir_okay=False, path_type=Path)
)
@click.option("--once", is_flag=True, help="Read each source once, and end.")
@click.option("--print-example", is_flag=True, help="Print the example list, to start your own.")
async def follow(settings: Settings, path: Path | None, once: bool, print_example: bool) -> int:
    """Keep the memory current with a list of sources, until SIGTERM or Ctrl-C.

    LIST is a text file with one source a line. Without it, an example list of public news and
    fact-check feeds is followed.
    """
    import asyncio
    import signal
    from contextlib import suppress

    from cutline_streams.sources import follow as following
    from cutline_streams.sources.source import EXAMPLE_LIST, read_list
    from cutline_streams.worker.health import serving

    if print_example:
        click.echo(EXAMPLE_LIST.read_text("utf-8"), nl=False)
        return 0
    sources = read_list(path or EXAMPLE_LIST, settings)
    task, unready = asyncio.current_task(), ["the models are loading"]
    assert task
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with suppress(asyncio.CancelledError):
        async with (
            serving(settings.listen, lambda: None, lambda: next(iter(unready), None)),
            _runner(settings) as runner,
        ):
            unready.clear()
            return int(not await following.follow(runner, sources, once))
    return 0


def _runner(settings: Settings) -> "Runner":
    """Each source reads its own format, whose mapping may have more fields than a live post."""
    from cutline_models.detector import Detector
    from cutline_streams.pipeline.runner import Runner

    plain = settings.model_copy(update={"input_format": "cutline", "field_map": {}})
    return Runner(Detector(plain, judging=False), plain, mode="import")
