"""What the commands that train and calibrate share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from cutline.terminal import progress
from cutline_models.errors import BadInput, SetupError

if TYPE_CHECKING:
    from cutline_models.pixels.ranker.ranker import Ranker
    from cutline_models.training.examples import Example
    from cutline_streams.pipeline.runner import Runner

RATE = click.FloatRange(0, 1, min_open=True, max_open=True)


async def observe_file(
    runner: "Runner",
    path: Path,
    visual_news: Path | None,
    label: str | None = None,
    gated: bool = False,
) -> list["Example"]:
    """Posts with labels of their own, for training or evaluation, also get their foils."""
    import structlog

    from cutline_streams.formats.datasets import read_labelled
    from cutline_streams.pipeline.examples import observe, with_foils

    examples, problems = [], []
    events = read_labelled(path, visual_news)
    with progress(f"reading {path.name}") as step:
        async for seen in runner.load.in_order(events, lambda e: observe(runner, e, label, gated)):
            if isinstance(seen, BadInput):
                problems.append(str(seen))
            else:
                examples.append(seen)
            step()
    if not examples:
        raise SetupError(f"{path} has no post that can be used. {' '.join(problems[:1])}")
    if problems:
        structlog.get_logger().warning("posts left out", count=len(problems), first=problems[:5])
    return examples if label else await with_foils(runner, examples)


def save(ranker: "Ranker", path: Path) -> None:
    path.write_bytes(ranker.to_bytes())
    made = ranker.card.calibration
    click.echo(
        f"{path}: {ranker.label}, with a threshold of {made.threshold:.4f} for "
        f"{100 * made.false_alarm_rate:.3g}% false alarms, from {made.honest_posts:,} honest posts"
    )
