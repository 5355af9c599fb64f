"""The whole stream path, on librdkafka's in-process cluster."""

import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click
from pydantic import SecretStr

from cutline.commands.base import command
from cutline.commands.desk import Listening, describe_listen
from cutline.settings import Settings
from cutline.terminal import show
from cutline_models.errors import SetupError
from cutline_models.settings import DetectorSettings
from cutline_streams.desk.settings import DeskSettings
from cutline_streams.worker.settings import WorkerSettings

if TYPE_CHECKING:
    from cutline_streams.worker.agent import Worker

_PHOTOS = {
    "rocket": ("skimage", "data/rocket.jpg"),
    "astronaut": ("skimage", "data/astronaut.png"),
    "cat": ("skimage", "data/chelsea.png"),
    "coffee": ("skimage", "data/coffee.png"),
    "temple": ("sklearn", "datasets/images/china.jpg"),
}


def bundled_photo(name: str) -> Path:
    """A freely licensed photo that one of the dependencies ships."""
    package, path = _PHOTOS[name]
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent / path


@describe_listen
@command(Listening, DeskSettings, DetectorSettings)
@click.option("--desk", is_flag=True, help="Open the moderator's desk, and run until Ctrl-C.")
async def demo(settings: Settings, desk: bool) -> None:
    """Run posts through a worker on an embedded broker, with nothing to set up."""
    from cutline.commands import demo_posts
    from cutline_models.detector import Detector
    from cutline_streams.kafka.publisher import Publisher
    from cutline_streams.pipeline.runner import Runner
    from cutline_streams.worker.agent import Worker

    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        host = await _host_photos(stack, folder / "photos")
        kafka = stack.enter_context(_embedded_cluster(folder / "memory", host))
        archive, posts = folder / "archive.jsonl", demo_posts.posts(host, desk)
        archive.write_text("\n".join(map(json.dumps, demo_posts.archive(host))))
        with Publisher(kafka, 30) as publisher:
            for post in posts:
                await publisher.publish(kafka.posts_topic, post["id"], json.dumps(post).encode())
        worker = Worker(Runner(Detector(settings), kafka, mode="live"), kafka, archive)
        if desk:
            await _with_desk(worker, kafka.model_copy(update={"listen": settings.listen}), settings)
        else:
            await _until_judged(worker, len(posts))
            _show_verdicts(kafka)


async def _until_judged(worker: "Worker", count: int) -> None:
    import asyncio

    running = asyncio.create_task(worker.run())
    while not running.done() and worker.counts.total() < count:
        await asyncio.wait([running], timeout=0.1)
    worker.stop()
    await running


def _show_verdicts(kafka: WorkerSettings) -> None:
    from cutline_schemas.dead_letter import DeadLetter
    from cutline_streams.kafka.reader import Output, TopicReader

    def published(topic: str) -> dict[str, Output]:
        with TopicReader(kafka, topic) as reader:
            return {event.post_id or "": event for _, event in reader.outcomes(*reader.bounds())}

    for letter in published(kafka.dead_letters_topic).values():
        if isinstance(letter, DeadLetter):
            raise SetupError(f"A post of the demo was not judged: {letter.message}")
    verdicts, alerts = published(kafka.verdicts_topic), published(kafka.alerts_topic)
    passed = {post_id: verdicts[post_id] for post_id in verdicts.keys() - alerts}
    for heading, chosen in (("Let through", passed), ("On the alerts topic", alerts)):
        click.secho(f"\n{heading}: {len(chosen)} of {len(verdicts)} posts", bold=True)
        for post_id in sorted(chosen):
            show(chosen[post_id])


async def _with_desk(worker: "Worker", kafka: WorkerSettings, desk: DeskSettings) -> None:
    """Whichever of the two ends first, by a signal or an error, ends the other."""
    import asyncio
    import signal

    from cutline_streams.desk.service import serve
    from cutline_streams.pipeline.store import Store

    def announce(url: str) -> None:
        click.echo(f"The desk is at {url}\nAlerts arrive once the models have loaded.")
        if sys.stdout.isatty():
            click.launch(url)

    async with Store(kafka.memory_location) as memory:  # So that the desk finds it at once.
        await memory.open(create=True)
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, worker.stop)
    serving = asyncio.create_task(serve(kafka, desk, announce))
    serving.add_done_callback(lambda _: worker.stop())
    try:
        await worker.run()
    finally:
        serving.cancel()
        await asyncio.wait([serving])
    if not serving.cancelled():
        serving.result()


async def _host_photos(stack: AsyncExitStack, folder: Path) -> str:
    """Serve the demo's photos on loopback, as a platform's own image host. Gives its address."""
    from aiohttp import web

    from cutline.commands.demo_posts import draw_photos

    folder.mkdir()  # noqa: ASYNC240
    draw_photos({name: bundled_photo(name) for name in _PHOTOS}, folder)
    app = web.Application()
    app.add_routes([web.static("/", folder)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    return f"http://127.0.0.1:{runner.addresses[0][1]}"


@contextmanager
def _embedded_cluster(memory: Path, own_host: str) -> Iterator[WorkerSettings]:
    """The cluster lives as long as the client that asked for it. It keeps only a few megabytes."""
    from confluent_kafka import Producer

    host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = host.list_topics(timeout=10).brokers.values()
    kafka = WorkerSettings(
        brokers=[f"{broker.host}:{broker.port}"],
        session_timeout=6,
        prepare_processes=1,
        memory=SecretStr(str(memory)),
        own_hosts=[own_host],
    )
    for topic in kafka.topics:
        host.list_topics(topic, timeout=10)  # It has no admin API, but asking creates a topic.
    yield kafka
