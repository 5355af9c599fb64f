"""Commands that fit the pixels' threshold and the gate to ordinary traffic."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cutline.commands.base import FILE, NEW_FILE, command, time
from cutline.commands.learning import RATE, observe_file, save
from cutline.settings import Settings
from cutline_models.errors import SetupError
from cutline_models.settings import DetectorSettings
from cutline_streams.kafka.settings import KafkaSettings
from cutline_streams.pipeline.settings import PipelineSettings

if TYPE_CHECKING:
    from cutline_models.pixels.ranker.ranker import Models, Ranker
    from cutline_models.pixels.ranker.terms import Array
    from cutline_models.training.gate import FittedGate
    from cutline_models.training.traffic import Traffic


@command(DetectorSettings, PipelineSettings, KafkaSettings)
@click.argument("posts", type=FILE, required=False)
@click.option("--since", type=time, metavar="TIME", help="In place of POSTS: read verdicts.")
@click.option("--until", type=time, metavar="TIME", help="The time before which to stop.")
@click.option("--out", type=NEW_FILE, default="calibrated.safetensors", show_default=True)
@click.option(
    "--false-alarm-rate", type=RATE, help="Default: 0.001 with --since, and 0.01 for a file."
)
@click.option(
    "--alerts-per-hour", type=click.FloatRange(0, min_open=True), help="In place of a rate."
)
@click.option(
    "--posts-per-hour",
    type=click.FloatRange(0, min_open=True),
    help="Your traffic, for --alerts-per-hour. With --since, the default is what was judged.",
)
@click.option(
    "--confidence", type=RATE, default=0.95, show_default=True, help="That the bound holds."
)
async def calibrate(
    settings: Settings,
    posts: Path | None,
    since: datetime | None,
    until: datetime | None,
    out: Path,
    false_alarm_rate: float | None,
    alerts_per_hour: float | None,
    posts_per_hour: float | None,
    confidence: float,
) -> None:
    """Set the pixels' threshold from your own traffic.

    With --since it reads the verdicts topic, or with --shadow the shadow one, and runs no model.
    Or it judges a random sample of POSTS, leaving out those labelled out_of_context. It writes a
    copy of the ranker, to pass as --ranker.
    """
    from cutline_models.training.thresholds import calibration

    if bool(posts) == bool(since) or (until and not since):
        raise SetupError("Give a file of posts, or else --since and perhaps --until")
    if since and until and since >= until:
        raise SetupError("--since must be earlier than --until")
    unpaired = (alerts_per_hour and posts) if not posts_per_hour else not alerts_per_hour
    if unpaired or (alerts_per_hour and false_alarm_rate):
        raise SetupError("Give --false-alarm-rate, or else --alerts-per-hour with --posts-per-hour")
    if alerts_per_hour and posts_per_hour and alerts_per_hour >= posts_per_hour:
        raise SetupError("--alerts-per-hour must be less than --posts-per-hour")
    out.parent.mkdir(parents=True, exist_ok=True)
    if since:
        traffic = _traffic(settings, since, until)
        ranker, models, scores = traffic.ranker(settings.ranker), traffic.models, traffic.scores
        posts_per_hour = posts_per_hour or len(scores) / max(traffic.hours, 1e-6)
    elif posts:
        ranker, models, scores = await _sample(settings, posts)
    rate = false_alarm_rate or (0.001 if since else 0.01)
    if alerts_per_hour and posts_per_hour:
        rate = alerts_per_hour / posts_per_hour
        if rate >= 1:
            raise SetupError(f"Only {posts_per_hour:.3g} posts an hour had a photo: ask for fewer")
    save(ranker.calibrated(calibration(scores, rate, confidence)).made_for(models), out)


@command(DetectorSettings, PipelineSettings)
@click.argument("news", type=FILE)
@click.argument("ordinary", type=FILE)
@click.option("--captions", type=FILE, help="More reports: a newsroom's captions, one a line.")
@click.option("--out", type=NEW_FILE, default="gate.safetensors", show_default=True)
@click.option(
    "--ranker-out", type=NEW_FILE, help="Also write the ranker, with a threshold set on ORDINARY."
)
@click.option("--false-alarm-rate", type=RATE, default=0.001, show_default=True)
async def train_gate(
    settings: Settings,
    news: Path,
    ordinary: Path,
    captions: Path | None,
    out: Path,
    ranker_out: Path | None,
    false_alarm_rate: float,
) -> None:
    """Rebuild the gate, which picks the captions that the pixels check.

    NEWS is a file of posts that report something, and ORDINARY a random sample of traffic.
    """
    from safetensors.numpy import save_file

    from cutline_models.claims.syntax import Syntax
    from cutline_models.training.fitting import CONFIDENCE
    from cutline_models.training.gate import fit_gate
    from cutline_models.training.thresholds import calibration
    from cutline_streams.formats.files import read_posts, text_lines
    from cutline_streams.formats.inputs import read_post

    headlines, chatter = (
        [read_post(event.fields(settings.max_post_bytes)).text for event in read_posts(path)]
        for path in (news, ordinary)
    )
    lines = list(text_lines(captions)) if captions else []
    gate = fit_gate(headlines, lines, chatter, Syntax(settings.cache_dir).vectors)
    for path in filter(None, [out, ranker_out]):
        path.parent.mkdir(parents=True, exist_ok=True)
    save_file({"weights": gate.weights}, out)
    shares = ", ".join(f"{share:.1%} of {name}" for name, share in gate.passing.items())
    click.echo(f"{out}: of texts that it did not learn from, it passes {shares}")
    if ranker_out:
        ranker, _, scores = await _sample(settings, ordinary, gate)
        save(ranker.calibrated(calibration(scores, false_alarm_rate, CONFIDENCE)), ranker_out)


def _traffic(settings: Settings, since: datetime, until: datetime | None) -> "Traffic":
    import structlog

    from cutline_models.training.traffic import read_traffic
    from cutline_schemas.verdict import Verdict
    from cutline_streams.kafka.reader import TopicReader

    with TopicReader(settings, settings.verdicts_topic) as reader:
        _, end = reader.bounds()
        outcomes = reader.outcomes(reader.at(since, end), reader.at(until, end) if until else end)
        traffic = read_traffic(each for _, each in outcomes if isinstance(each, Verdict))
    if traffic.left_out:
        structlog.get_logger().warning("verdicts of other models left out", count=traffic.left_out)
    return traffic


async def _sample(
    settings: Settings, posts: Path, gate: "FittedGate | None" = None
) -> tuple["Ranker", "Models", "Array"]:
    """The scores of a file's honest posts. A `gate` that learned from them reads them as unseen."""
    from cutline_models.detector import Detector
    from cutline_models.training.examples import scores
    from cutline_streams.pipeline.runner import Runner

    detector = Detector(settings, training=True)
    ranker = detector.load_ranker(recalibrating=True)
    async with Runner(detector, settings) as runner:
        examples = await observe_file(runner, posts, None, "consistent", gated=gate is None)
    honest = [gate.as_unseen(e) if gate else e for e in examples if not e.out_of_context]
    return ranker, detector.models, scores(ranker, honest)
