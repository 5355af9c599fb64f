"""Commands that work on the live topics."""

from datetime import datetime
from itertools import islice
from pathlib import Path

import click

from cutline.commands.base import FILE, command, time
from cutline.settings import Settings
from cutline.terminal import print_json, progress, show
from cutline_models.errors import SetupError
from cutline_models.settings import DetectorSettings
from cutline_streams.kafka.settings import KafkaSettings, TopicSettings
from cutline_streams.worker.settings import WorkerSettings


@command(KafkaSettings, WorkerSettings, DetectorSettings)
async def worker(settings: Settings) -> None:
    """Run the service: posts in, verdicts and alerts out.

    SIGTERM or Ctrl-C finishes the posts in hand and commits them.
    """
    import asyncio
    import signal

    from cutline_models.detector import Detector
    from cutline_streams.kafka.client import existing_topics
    from cutline_streams.kafka.topics import refuse_compacted_outputs
    from cutline_streams.pipeline.runner import Runner
    from cutline_streams.worker.agent import Worker

    existing_topics(settings)  # A wrong address fails before any model is downloaded.
    refuse_compacted_outputs(settings)
    runner = Runner(Detector(settings), settings, mode="audit" if settings.shadow else "live")
    service = Worker(runner, settings)
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, service.stop)
    await service.run()


@command(KafkaSettings, TopicSettings)
@click.argument("posts", type=FILE)
async def send(settings: Settings, posts: Path) -> int:
    """Put a file of posts on the topic.

    POSTS is JSON Lines, JSON or CSV, or - for standard input. A photo given by path travels inside
    its post. A post that cannot be sent becomes a dead letter, and the exit status is then 1.
    """
    from cutline_streams.formats.files import read_posts
    from cutline_streams.kafka.publisher import Publisher
    from cutline_streams.kafka.topics import ensure_topics
    from cutline_streams.platforms import sender

    events = read_posts(posts)
    topics = [settings.posts_topic, settings.dead_letters_topic]
    ensure_topics(settings, topics)
    status = 0
    with (
        Publisher(settings, 6 * settings.connect_timeout) as publisher,
        progress("sending") as step,
    ):
        async for letter in sender.send(events, publisher, settings):
            step()
            if letter:
                status = 1
                print_json(letter)
    return status


@command(KafkaSettings)
@click.argument("topic", required=False)
@click.option("--since", type=time, metavar="TIME", help="Default: the last 10 of each partition.")
@click.option("--all", "everything", is_flag=True, help="Start at the oldest event.")
@click.option("--follow/--no-follow", default=True, help="Wait for new events, or stop at the end.")
@click.option("--count", type=click.IntRange(1), help="Stop after this many.")
@click.option("--json", "as_json", is_flag=True, help="Print the events as JSON lines.")
def tail(
    settings: Settings,
    topic: str | None,
    since: datetime | None,
    everything: bool,
    follow: bool,
    count: int | None,
    as_json: bool,
) -> None:
    """Watch alerts, or the verdicts, retractions or dead letters on TOPIC.

    With --shadow, `verdicts` and `dead-letters` are the shadow's own.
    """
    from contextlib import suppress

    from cutline_streams.kafka.reader import TopicReader

    with (
        TopicReader(settings, _watched(settings, topic)) as reader,
        suppress(KeyboardInterrupt),
    ):
        start, end = reader.bounds()
        if since:
            start = reader.at(since, end)
        elif not everything:
            start = {partition: max(start[partition], end[partition] - 10) for partition in start}
        if start == end:
            click.echo(f"No events on topic {reader.topic} so far.", err=True)
        for _, outcome in islice(reader.outcomes(start, None if follow else end), count):
            (print_json if as_json else show)(outcome)


def _watched(settings: KafkaSettings, name: str | None) -> str:
    if not (name and settings.shadow):
        return name or settings.findings_topic
    if name in ("alerts", "retractions", settings.alerts_topic, settings.retractions_topic):
        raise SetupError(f"A shadow publishes nothing to {name}: its accusations are in verdicts")
    own = {"verdicts": settings.verdicts_topic, "dead-letters": settings.dead_letters_topic}
    return f"{name}.shadow" if f"{name}.shadow" in own.values() else own.get(name, name)
