"""Commands for moderators: the desk, and the report."""

from collections.abc import Awaitable
from datetime import datetime
from pathlib import Path

import click
from pydantic import BaseModel

from cutline.commands.base import FILE, NEW_FILE, command, time
from cutline.settings import Settings
from cutline_models.errors import SetupError
from cutline_streams.desk.settings import DEFAULT_LISTEN, DeskSettings
from cutline_streams.fetch.settings import FetchSettings
from cutline_streams.formats.settings import FormatSettings
from cutline_streams.kafka.settings import KafkaSettings, TopicSettings
from cutline_streams.pipeline.settings import MemorySettings


class Listening(BaseModel):
    """Gives a command the flag of the worker's setting of this name."""

    listen: str | None = None


def describe_listen(made: click.Command) -> click.Command:
    """The setting's own description speaks of the worker's probes."""
    for option in made.params:
        if isinstance(option, click.Option) and option.name == "listen":
            option.help = f"The desk's HOST:PORT. Default: {DEFAULT_LISTEN}."
    return made


@describe_listen
@command(Listening, DeskSettings, KafkaSettings, TopicSettings, MemorySettings, FetchSettings)
async def desk(settings: Settings) -> None:
    """Serve the moderators' review queue to a browser.

    It prints the address to open. Give it the workers' memory, photo store and hosts.
    """
    from cutline_streams.desk.service import serve

    await until_signal(serve(settings, settings, lambda url: click.echo(f"The desk is at {url}")))


async def until_signal(work: Awaitable[object]) -> None:
    import asyncio
    import signal

    task = asyncio.ensure_future(work)
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()


@command(KafkaSettings, MemorySettings, FetchSettings, FormatSettings)
@click.argument("results", type=FILE, required=False)
@click.option("--out", type=NEW_FILE, default="report.html", show_default=True)
@click.option("--since", type=time, metavar="TIME", help="For the alerts topic: where to start.")
@click.option("--posts", type=FILE, help="The scanned file, if its photos are inline.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=500,
    show_default=True,
    help="Cases shown, and as many dead letters.",
)
async def report(
    settings: Settings,
    results: Path | None,
    out: Path,
    since: datetime | None,
    posts: Path | None,
    limit: int,
) -> None:
    """Write one HTML page of cases and their evidence.

    RESULTS is the output of a scan or a replay. Without it, the alerts topic is read.
    """
    from cutline_streams.desk.erasures import Erasures
    from cutline_streams.desk.photos import Photos
    from cutline_streams.desk.report import embed_photos, report_page
    from cutline_streams.desk.summary import read_alerts, summarise
    from cutline_streams.formats.files import read_posts

    _check_output(out, [results, posts])
    async with Erasures(settings) as erasures, Photos(settings, erasures, bool(results)) as photos:
        if settings.memory or not results:
            erasures.warn_if_blind()
        if results:
            summary = await summarise(read_posts(results), settings, erasures, limit)
        else:
            summary = await read_alerts(settings, erasures, since, limit)
        verdicts = [entry.verdict for entry in summary.entries if entry.verdict]
        embedded = await embed_photos(verdicts, photos, settings, posts)
    page = report_page(summary, embedded, results.name if results else settings.findings_topic)
    out.write_text(page, encoding="utf-8")  # noqa: ASYNC240
    click.echo(out)


def _check_output(out: Path, inputs: list[Path | None]) -> None:
    """An input may be the same file under another name, or behind standard input."""
    import os

    if not out.parent.is_dir():
        raise SetupError(f"--out: there is no folder {out.parent}")
    for given in filter(None, inputs) if out.is_file() else ():
        if os.path.samestat(os.fstat(0) if str(given) == "-" else given.stat(), out.stat()):
            raise SetupError(f"--out would overwrite {out}, which the report is made from")
