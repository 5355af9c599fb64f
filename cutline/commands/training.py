"""Commands that learn from labelled posts, or measure on them."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cutline.commands.base import FILE, NEW_FILE, command
from cutline.settings import Settings
from cutline.terminal import progress
from cutline_models.errors import BadInput, SetupError
from cutline_models.settings import DetectorSettings, ModelSettings
from cutline_streams.pipeline.settings import PipelineSettings

if TYPE_CHECKING:
    from cutline_models.pixels.ranker.ranker import MethodName, Ranker
    from cutline_models.training.examples import Example
    from cutline_streams.pipeline.runner import Runner

_METHODS: tuple["MethodName", ...] = ("cosine", "vote", "paper", "cutline")
_DATA = click.Path(exists=True, path_type=Path)
_RATE = click.FloatRange(0, 1, min_open=True, max_open=True)
_VISUAL_NEWS = click.option(
    "--visual-news",
    type=_DATA,
    help="For NewsCLIPpings: the folder of VisualNews, if not beside it.",
)


@command(ModelSettings, PipelineSettings)
@click.argument("data", type=_DATA)
@click.option("--out", type=NEW_FILE, default="{method}.safetensors", show_default=True)
@click.option(
    "--method",
    "methods",
    type=click.Choice(_METHODS),
    multiple=True,
    default=["cutline"],
    help="May be repeated. Default: cutline.",
)
@click.option("--false-alarm-rate", type=_RATE, default=0.01, show_default=True)
@_VISUAL_NEWS
async def train(
    settings: Settings,
    data: Path,
    out: Path,
    methods: list["MethodName"],
    false_alarm_rate: float,
    visual_news: Path | None,
) -> None:
    """Train a ranker, and set its threshold on posts that it did not see.

    DATA is a file of labelled posts, a NewsCLIPpings split or VERITE.csv.
    """
    from cutline_models.detector import Detector
    from cutline_streams.pipeline.runner import Runner

    if len(methods) > 1 and "{method}" not in str(out):
        raise SetupError("With several methods, --out needs {method} in its name")
    out.parent.mkdir(parents=True, exist_ok=True)
    async with Runner(Detector(settings, training=True), settings) as runner:
        rankers = await _fit(runner, data, visual_news, methods, false_alarm_rate)
    for ranker in rankers:
        _save(ranker, Path(str(out).replace("{method}", ranker.card.method)))


@command(DetectorSettings, PipelineSettings)
@click.argument("data", type=_DATA)
@click.option("--train", "training", type=_DATA, help="Fit all four rows on these posts first.")
@click.option(
    "--plots",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for ROC and calibration plots.",
)
@click.option(
    "--false-alarm-rate", type=_RATE, default=0.01, show_default=True, help="With --train."
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@_VISUAL_NEWS
async def evaluate(
    settings: Settings,
    data: Path,
    training: Path | None,
    plots: Path | None,
    false_alarm_rate: float,
    as_json: bool,
    visual_news: Path | None,
) -> None:
    """Measure the ranker beside the paper's method, in the paper's tables.

    DATA is a file of labelled posts, a NewsCLIPpings split or VERITE.csv.
    """
    from cutline_models.detector import Detector
    from cutline_models.training import evaluation
    from cutline_streams.pipeline.runner import Runner

    detector = Detector(settings, training=True)
    rankers = [] if training else [*evaluation.baselines(detector.models), detector.load_ranker()]
    async with Runner(detector, settings) as runner:
        if training:
            rankers = await _fit(runner, training, visual_news, list(_METHODS), false_alarm_rate)
        examples = await _observe(runner, data, visual_news)
    result = evaluation.evaluate(rankers, detector.threshold(rankers[-1]), examples, plots)
    click.echo(json.dumps(asdict(result)).replace("NaN", "null") if as_json else result.markdown())


@command(DetectorSettings, PipelineSettings)
@click.argument("posts", type=FILE)
@click.option("--out", type=NEW_FILE, default="calibrated.safetensors", show_default=True)
@click.option("--false-alarm-rate", type=_RATE, help="The share of honest posts. Default: 0.01.")
@click.option(
    "--alerts-per-hour", type=click.FloatRange(0, min_open=True), help="In place of a rate."
)
@click.option(
    "--posts-per-hour",
    type=click.FloatRange(0, min_open=True),
    help="Your traffic, for --alerts-per-hour.",
)
@click.option(
    "--confidence", type=_RATE, default=0.95, show_default=True, help="That the bound holds."
)
async def calibrate(
    settings: Settings,
    posts: Path,
    out: Path,
    false_alarm_rate: float | None,
    alerts_per_hour: float | None,
    posts_per_hour: float | None,
    confidence: float,
) -> None:
    """Set the threshold from a random sample of your own honest POSTS.

    It writes a copy of the ranker, to pass as --ranker. Posts labelled out_of_context are left out.
    """
    from cutline_models.detector import Detector
    from cutline_models.training.thresholds import calibration
    from cutline_streams.pipeline.runner import Runner

    if (alerts_per_hour is None) != (posts_per_hour is None) or (
        alerts_per_hour and false_alarm_rate
    ):
        raise SetupError("Give --false-alarm-rate, or else --alerts-per-hour with --posts-per-hour")
    rate = (
        alerts_per_hour / posts_per_hour
        if alerts_per_hour and posts_per_hour
        else false_alarm_rate or 0.01
    )
    if rate >= 1:
        raise SetupError("--alerts-per-hour must be less than --posts-per-hour")
    detector = Detector(settings, training=True)
    ranker = detector.load_ranker(recalibrating=True)
    out.parent.mkdir(parents=True, exist_ok=True)
    async with Runner(detector, settings) as runner:
        examples = await _observe(runner, posts, None, "consistent")
    made = calibration(ranker, examples, rate, confidence)
    _save(ranker.calibrated(made).made_for(detector.models), out)


async def _observe(
    runner: "Runner", path: Path, visual_news: Path | None, label: str | None = None
) -> list["Example"]:
    import structlog

    from cutline_streams.formats.datasets import read_labelled
    from cutline_streams.pipeline.examples import observe

    examples, problems = [], []
    events = read_labelled(path, visual_news)
    with progress(f"reading {path.name}") as step:
        async for seen in runner.load.in_order(events, lambda e: observe(runner, e, label)):
            if isinstance(seen, BadInput):
                problems.append(str(seen))
            else:
                examples.append(seen)
            step()
    if not examples:
        raise SetupError(f"{path} has no post that can be used. {' '.join(problems[:1])}")
    if problems:
        structlog.get_logger().warning("posts left out", count=len(problems), first=problems[:5])
    return examples


async def _fit(
    runner: "Runner",
    path: Path,
    visual_news: Path | None,
    methods: list["MethodName"],
    rate: float,
) -> list["Ranker"]:
    from cutline_models.training.fitting import fit, reference_texts

    examples = await _observe(runner, path, visual_news)
    references = {
        name: (await runner.models.embed(texts)).passages
        for name, texts in reference_texts().items()
    }
    return [fit(method, examples, references, runner.detector.models, rate) for method in methods]


def _save(ranker: "Ranker", path: Path) -> None:
    path.write_bytes(ranker.to_bytes())
    made = ranker.card.calibration
    click.echo(
        f"{path}: {ranker.label}, with a threshold of {made.threshold:.4f} for "
        f"{100 * made.false_alarm_rate:.3g}% false alarms, from {made.honest_posts:,} honest posts"
    )
