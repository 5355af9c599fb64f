"""The whole stream path, on librdkafka's in-process cluster."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import click
from pydantic import SecretStr

from cutline.commands.base import command
from cutline.settings import Settings
from cutline.terminal import show
from cutline_models.errors import SetupError
from cutline_models.settings import DetectorSettings
from cutline_streams.worker.settings import WorkerSettings

_PHOTOS = {
    "rocket": ("skimage", "data/rocket.jpg"),
    "astronaut": ("skimage", "data/astronaut.png"),
    "cat": ("skimage", "data/chelsea.png"),
    "coffee": ("skimage", "data/coffee.png"),
    "temple": ("sklearn", "datasets/images/china.jpg"),
}
_POSTS = [
    ("rocket", "A SpaceX rocket stands on the launch pad at Cape Canaveral"),
    ("rocket", "Floods sweep away cars in Valencia today #BreakingNews"),
    ("astronaut", "NASA astronaut poses in her orange suit beside a model of the shuttle"),
    ("cat", "Photo shows a police dog that rescued two hikers in Colorado"),
    ("temple", "A pagoda overlooks the lake at the Summer Palace in Beijing"),
    ("temple", "Firefighters battle a wildfire near Athens"),
    (
        "astronaut",
        "Astronaut Samantha Cristoforetti poses before her launch from Kazakhstan in 2022",
    ),
    ("coffee", "Me trying to survive until Friday 😩"),
]
_ARCHIVE = {
    "id": "nasa-1",
    "text": "NASA astronaut Eileen Collins poses in her orange suit in Houston, Texas, in 1998",
    "created_at": "1998-10-30",
}


def bundled_photo(name: str) -> Path:
    """A freely licensed photo that one of the dependencies ships."""
    package, path = _PHOTOS[name]
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent / path


@command(DetectorSettings)
async def demo(settings: Settings) -> None:
    """Run posts through a worker on an embedded broker, with nothing to set up."""
    import asyncio

    from cutline_models.detector import Detector
    from cutline_streams.formats.inputs import Input
    from cutline_streams.kafka.publisher import Publisher
    from cutline_streams.kafka.reader import Output, TopicReader
    from cutline_streams.pipeline.runner import Runner
    from cutline_streams.platforms.sender import send
    from cutline_streams.threads import from_thread
    from cutline_streams.worker.agent import Worker

    posts = [
        {"id": f"{number}-{photo}", "text": text, "images": [{"path": str(bundled_photo(photo))}]}
        for number, (photo, text) in enumerate(_POSTS, 1)
    ]

    def published(topic: str, follow: bool) -> Iterator[Output]:
        with TopicReader(kafka, topic) as reader:
            start, end = reader.bounds()
            for _, outcome in islice(reader.outcomes(start, None if follow else end), len(posts)):
                yield outcome

    async def all_judged() -> list[Output]:
        try:
            return [each async for each in from_thread(published(kafka.verdicts_topic, True))]
        finally:
            service.stop()

    with tempfile.TemporaryDirectory() as folder, _embedded_cluster(folder) as kafka:
        archive = Path(folder, "archive.jsonl")
        archived = {**_ARCHIVE, "images": [{"path": str(bundled_photo("astronaut"))}]}
        archive.write_text(json.dumps(archived))  # noqa: ASYNC240
        with Publisher(kafka, 30) as publisher:
            events = (Input(json.dumps(post).encode(), folder=Path()) for post in posts)
            async for letter in send(events, publisher, kafka):
                if letter:
                    raise SetupError(f"A post of the demo was not sent: {letter.message}")
        service = Worker(Runner(Detector(settings), kafka, mode="live"), kafka, archive)
        verdicts, _ = await asyncio.gather(all_judged(), service.run())
        alerts = {alert.post_id for alert in published(kafka.alerts_topic, False)}
    for heading, wanted in (("Let through", False), ("On the alerts topic", True)):
        chosen = [verdict for verdict in verdicts if (verdict.post_id in alerts) == wanted]
        click.secho(f"\n{heading}: {len(chosen)} of {len(posts)} posts", bold=True)
        for verdict in sorted(chosen, key=lambda verdict: verdict.post_id or ""):
            show(verdict)


@contextmanager
def _embedded_cluster(memory: str) -> Iterator[WorkerSettings]:
    """The cluster lives as long as the client that asked for it. It keeps only a few megabytes."""
    from confluent_kafka import Producer

    host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = host.list_topics(timeout=10).brokers.values()
    kafka = WorkerSettings(
        brokers=[f"{broker.host}:{broker.port}"],
        session_timeout=6,
        prepare_processes=1,
        memory=SecretStr(memory),
    )
    for topic in kafka.topics:
        host.list_topics(topic, timeout=10)  # It has no admin API, but asking creates a topic.
    yield kafka
