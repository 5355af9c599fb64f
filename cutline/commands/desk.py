"""Commands for moderators."""

from datetime import datetime
from pathlib import Path

import click

from cutline.commands.base import FILE, NEW_FILE, command, time
from cutline.settings import Settings
from cutline_streams.fetch.settings import FetchSettings
from cutline_streams.formats.settings import FormatSettings
from cutline_streams.kafka.settings import KafkaSettings


@command(KafkaSettings, FetchSettings, FormatSettings)
@click.argument("results", type=FILE, required=False)
@click.option("--out", type=NEW_FILE, default="report.html", show_default=True)
@click.option("--since", type=time, metavar="TIME", help="For the alerts topic: where to start.")
@click.option("--posts", type=FILE, help="The scanned file, if its photos are inline.")
@click.option(
    "--limit", type=click.IntRange(1), default=500, show_default=True, help="Cases shown."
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
    from cutline_streams.desk.report import render
    from cutline_streams.desk.summary import read_alerts, summarise
    from cutline_streams.desk.thumbnails import add_thumbnails
    from cutline_streams.formats.files import read_posts

    if results:
        summary = summarise(read_posts(results), limit, {})
    else:
        summary = read_alerts(settings, since, limit)
    await add_thumbnails(summary.entries, settings, settings, posts)
    page = render(summary, results.name if results else settings.findings_topic)
    out.write_text(page, encoding="utf-8")  # noqa: ASYNC240
    click.echo(out)


COMMANDS = [report]
