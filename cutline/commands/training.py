"""Commands that learn from labelled posts, or measure on them."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cutline.commands.base import NEW_FILE, command
from cutline.commands.learning import RATE, observe_file, save
from cutline.settings import Settings
from cutline_models.errors import SetupError
from cutline_models.settings import DetectorSettings, ModelSettings
from cutline_streams.pipeline.settings import PipelineSettings

if TYPE_CHECKING:
    from cutline_models.pixels.ranker.ranker import MethodName, Ranker
    from cutline_streams.pipeline.runner import Runner

_METHODS: tuple["MethodName", ...] = ("cosine", "vote", "paper", "cutline")
_DATA = click.Path(exists=True, path_type=Path)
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
@click.option("--false-alarm-rate", type=RATE, default=0.01, show_default=True)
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
        save(ranker, Path(str(out).replace("{method}", ranker.card.method)))


@command(DetectorSettings, PipelineSettings)
@click.argument("data", type=_DATA)
@click.option("--train", "training", type=_DATA, help="Fit all four rows on these posts first.")
@click.option(
    "--plots",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for ROC and calibration plots.",
)
@click.option(
    "--false-alarm-rate", type=RATE, default=0.01, show_default=True, help="With --train."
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
        examples = await observe_file(runner, data, visual_news)
    result = evaluation.evaluate(rankers, detector.threshold(rankers[-1]), examples, plots)
    click.echo(json.dumps(asdict(result)).replace("NaN", "null") if as_json else result.markdown())


async def _fit(
    runner: "Runner",
    path: Path,
    visual_news: Path | None,
    methods: list["MethodName"],
    rate: float,
) -> list["Ranker"]:
    import numpy as np

    from cutline_models.training.fitting import fit, reference_texts

    examples = await observe_file(runner, path, visual_news)
    references = {}
    for name, texts in reference_texts().items():
        # A few at a time, since a slow CPU would take a whole list for a hung model.
        chunks = [await runner.models.embed(texts[at : at + 16]) for at in range(0, len(texts), 16)]
        references[name] = np.concatenate([chunk.passages for chunk in chunks])
    return [fit(method, examples, references, runner.detector.models, rate) for method in methods]
