"""Commands that get a deployment ready, and check it."""

import click

from cutline.commands.base import command
from cutline.settings import Settings
from cutline.terminal import plain
from cutline_models.errors import SetupError
from cutline_models.settings import DetectorSettings, ModelSettings
from cutline_streams.kafka.settings import KafkaSettings, TopicSettings
from cutline_streams.worker.settings import WorkerSettings


@command(ModelSettings)
def models(settings: Settings) -> None:
    """Download the models ahead of time."""
    from cutline_models.detector import Detector

    detector = Detector(settings, training=True)
    for part, label in detector.models:
        click.echo(f"{part}: {label}")
    if not settings.no_memory:
        detector.fetch_judge()
        click.echo(f"judge: {detector.judge_files.label}")


@command(KafkaSettings, TopicSettings)
def topics(settings: Settings) -> None:
    """Create the topics that are missing."""
    from cutline_streams.kafka.client import existing_topics
    from cutline_streams.kafka.topics import ensure_topics, refuse_compacted_outputs

    found = len(existing_topics(settings).get(settings.posts_topic, range(settings.partitions)))
    if "partitions" in settings.model_fields_set and found < settings.partitions:
        raise SetupError(
            f"Topic {settings.posts_topic} has {found} partitions, not {settings.partitions}, so "
            f"only {found} workers would have work. Add partitions, or lower --partitions."
        )
    ensure_topics(settings, settings.topics)
    refuse_compacted_outputs(settings)


@command(KafkaSettings, WorkerSettings, DetectorSettings)
async def doctor(settings: Settings) -> int:
    """Check the topics, permissions, models and device.

    The exit status is 1 if a check failed.
    """
    from cutline_models.detector import Detector
    from cutline_streams.worker.doctor import examine

    colours = {"ok": "green", "warning": "yellow", "FAILED": "red"}
    failed = False
    async for finding in examine(settings, lambda: Detector(settings)):
        click.echo(click.style(f"{finding.level:8}", colours[finding.level]) + plain(finding.text))
        failed |= finding.level == "FAILED"
    return int(failed)
