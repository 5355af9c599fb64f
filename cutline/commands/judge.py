"""Commands that judge posts without Kafka."""

from itertools import chain, islice
from pathlib import Path

import click
from pydantic import BaseModel

from cutline.commands.base import FILE, command
from cutline.settings import Settings
from cutline.terminal import print_json, progress, show
from cutline_models.settings import DetectorSettings
from cutline_streams.fetch.settings import FetchSettings
from cutline_streams.pipeline.settings import MemorySettings, PipelineSettings
from cutline_streams.sources.settings import ArchiveSettings


@command(DetectorSettings, FetchSettings, ArchiveSettings, MemorySettings)
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True)
@click.argument("caption")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict event.")
def check(settings: Settings, images: tuple[str, ...], caption: str, as_json: bool) -> None:
    """Judge one photo and its caption.

    IMAGE is a file or a URL. Several of them are one post's album.
    """
    from cutline.api import Cutline
    from cutline_streams.formats.files import image_field

    for image in images:
        if image_field(image) == "path" and not Path(image).is_file():
            raise click.BadParameter(f"{image!r} is not a file", param_hint="IMAGE")
    with Cutline(**{**settings.model_dump(), "prepare_processes": 1}) as cutline:
        verdict = cutline.check(images, caption)
    if as_json:
        print_json(verdict)
    else:
        show(verdict, "")


@command(ArchiveSettings, DetectorSettings, PipelineSettings)
@click.argument("posts", type=FILE)
async def scan(settings: Settings, posts: Path) -> int:
    """Judge a file of posts.

    POSTS is JSON Lines, JSON or CSV, or - for standard input. Each post gives one JSON line on
    standard output, in order: its verdict, or its dead letter. The exit status is 1 if there
    are dead letters and no verdicts.
    """
    from cutline_models.detector import Detector
    from cutline_schemas.dead_letter import DeadLetter
    from cutline_schemas.verdict import Verdict
    from cutline_streams.formats.files import read_posts
    from cutline_streams.pipeline.runner import Runner
    from cutline_streams.sources.archive import load_archive

    events, verdicts, letters = read_posts(posts), 0, 0
    if str(posts) != "-":  # A file that cannot be read fails before the models load.
        events = chain(list(islice(events, 1)), events)
    async with Runner(Detector(settings), settings) as runner:
        if settings.archive:
            await load_archive(runner, settings.archive)
        with progress("scanning") as step:
            async for outcome in runner.load.in_order(events, runner.judge):
                if isinstance(outcome, BaseModel):
                    print_json(outcome)
                verdicts += isinstance(outcome, Verdict)
                letters += isinstance(outcome, DeadLetter)
                step()
    if letters:
        click.echo(f"Judged: {verdicts:,}. Not judged, with a dead letter: {letters:,}.", err=True)
    elif not verdicts:
        click.echo("The input holds no posts.", err=True)
    return int(letters > 0 and not verdicts)
