"""Commands that train the judge."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import click
from pydantic import BaseModel, ValidationError

from cutline.commands.base import FILE, NEW_FILE, command
from cutline.settings import Settings
from cutline_models.errors import SetupError
from cutline_models.settings import ModelSettings
from cutline_streams.kafka.settings import KafkaSettings

Event = TypeVar("Event", bound=BaseModel)


@command(ModelSettings, KafkaSettings)
@click.option("--alerts", type=FILE, help="Alerts or verdicts as JSON Lines. Default: their topic.")
@click.option("--reviews", type=FILE, help="Reviews as JSON Lines. Default: their topic.")
@click.option("--out", type=NEW_FILE, default="judge.safetensors", show_default=True)
@click.option("--epochs", type=click.IntRange(1), default=3, show_default=True)
def train_judge(
    settings: Settings, alerts: Path | None, reviews: Path | None, out: Path, epochs: int
) -> None:
    """Train the judge further on moderators' reviews, to pass as --judge-weights."""
    from cutline_models.judge.files import JudgeFiles
    from cutline_models.runtime.device import Device
    from cutline_models.training.judge.recipe import train_further
    from cutline_models.training.judge.reviews import reviewed_pairs
    from cutline_schemas.review import Review
    from cutline_schemas.verdict import Verdict

    decisions = list(_events(Review, reviews, settings, settings.reviews_topic))
    reviewed = {review.post_id for review in decisions}
    verdicts = _events(Verdict, alerts, settings, settings.alerts_topic)
    pairs = reviewed_pairs((each for each in verdicts if each.post_id in reviewed), decisions)
    device = Device(settings.device, settings.dtype)
    gain = train_further(JudgeFiles(settings, settings.cache_dir), device, pairs, out, epochs)
    click.echo(f"{out}: trained on {len(pairs) - gain.reviews} distinct reviewed alerts")
    if gain.reviews:
        click.echo(
            f"Of {gain.reviews} others, it agrees with the moderator on {gain.after}, "
            f"and did on {gain.before}."
        )


@command(ModelSettings)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=NEW_FILE, default="judge.safetensors", show_default=True)
def rebuild_judge(settings: Settings, data: Path, out: Path) -> None:
    """Train the judge from the start, and calibrate it.

    DATA is a folder with the public data sets that docs/judge.md lists.
    """
    from cutline_models.judge.files import JudgeFiles
    from cutline_models.runtime.device import Device
    from cutline_models.training.judge.recipe import rebuild

    device = Device(settings.device, settings.dtype)
    card = rebuild(JudgeFiles(settings, settings.cache_dir), device, data, out)
    click.echo(f"{out}: trained on {card.trained_on:,} pairs, with thresholds {card.thresholds}")


def _events(
    model: type[Event], path: Path | None, settings: Settings, topic: str
) -> Iterator[Event]:
    """A bad record on a topic is skipped, since it cannot be mended there."""
    from cutline_streams.formats.files import read_posts
    from cutline_streams.kafka.reader import TopicReader

    if path:
        for line in read_posts(path):
            try:
                yield model.model_validate_json(line.value)
            except ValidationError as error:
                if (
                    b'"failed_at"' not in line.value
                ):  # `scan` writes dead letters among its verdicts.
                    cause, name = error.errors()[0], model.__name__.lower()
                    where = ".".join(map(str, cause["loc"]))
                    raise SetupError(
                        f"{path}, line {line.line}, is not a {name}: {where} {cause['msg']}"
                    ) from None
        return
    with TopicReader(settings, topic) as reader:
        for message in reader.everything():
            try:
                yield model.model_validate_json(reader.json(message))
            except ValidationError:
                click.echo(f"Skipped {topic} {message.partition()}:{message.offset()}", err=True)
