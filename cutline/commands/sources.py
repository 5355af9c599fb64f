"""Commands that fill the photo memory."""

from collections import Counter
from pathlib import Path

import click

from cutline.commands.base import FILE, command
from cutline.settings import Settings
from cutline.terminal import print_json, progress
from cutline_models.settings import DetectorSettings
from cutline_streams.pipeline.settings import PipelineSettings


@command(DetectorSettings, PipelineSettings)
@click.argument("posts", type=FILE)
async def import_(settings: Settings, posts: Path) -> int:
    """Remember a file of posts whose captions are trusted.

    POSTS is JSON Lines or CSV, or - for standard input. A post with the label out_of_context is a
    known lie. A post that cannot be read is printed as a dead letter, and the status is then 1.
    """
    import structlog

    from cutline_models.detector import Detector
    from cutline_streams.formats.files import read_posts
    from cutline_streams.pipeline.runner import Runner
    from cutline_streams.sources.archive import import_posts

    counts: Counter[str] = Counter()
    events = read_posts(posts)
    async with Runner(Detector(settings), settings, mode="import") as runner:
        with progress("importing") as step:
            async for outcome in import_posts(runner, events):
                if not isinstance(outcome, str):
                    print_json(outcome)
                counts[outcome if isinstance(outcome, str) else "unreadable"] += 1
                step()
    structlog.get_logger().info("imported", **counts)
    return int("unreadable" in counts)


COMMANDS = {"import": import_}
