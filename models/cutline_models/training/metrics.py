"""The paper's Table 1, with intervals from a bootstrap over groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cutline_models.pixels.ranker.terms import Array

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. NaN where the posts cannot give it."""

    value: float
    low: float
    high: float


def bootstrap(
    groups: Sequence[str], figures: Callable[[Array], dict[str, float]]
) -> dict[str, Estimate]:
    """`figures` gets how many times each post was drawn."""
    names, members = np.unique(groups, return_inverse=True)
    random = np.random.default_rng(0)
    with np.errstate(invalid="ignore", divide="ignore"):
        values = figures(np.ones(len(groups)))
        draws = (random.integers(len(names), size=len(names)) for _ in range(RESAMPLES))
        samples = [figures(np.bincount(draw, minlength=len(names))[members]) for draw in draws]
    estimates = {}
    for name, value in values.items():
        known = [sample[name] for sample in samples if not np.isnan(sample[name])] or [np.nan]
        estimates[name] = Estimate(float(value), *map(float, np.percentile(known, [2.5, 97.5])))
    return estimates


def table_1(
    scores: Array, false: Array, groups: Sequence[str], threshold: float
) -> dict[str, Estimate]:
    """A post with no score counts as 0.5: it passes as honest, and is never accused.

    FAR is the share of false posts that pass at 0.5, and FRR the share of honest ones that fail.
    """
    covered = ~np.isnan(scores)
    scores = np.where(covered, scores, 0.5)
    failed, accused = scores > 0.5, covered & (scores > threshold)
    _, ranks = np.unique(-scores, return_inverse=True)

    def figures(counts: Array) -> dict[str, float]:
        false_alarms, caught = _roc(ranks, false, counts)
        defined = not np.isnan(false_alarms[-1] + caught[-1])
        return {
            "accuracy": share(failed == false, counts),
            "auc": float(np.trapezoid(caught, false_alarms)),
            "far": share(~failed, counts * false),
            "frr": share(failed, counts * ~false),
            "caught_at_1_percent": caught[false_alarms <= 0.01].max() if defined else np.nan,
            "caught": share(accused, counts * false),
            "honest_accused": share(accused, counts * ~false),
            "coverage": share(covered, counts),
        }

    return bootstrap(groups, figures)


def share(happened: Array, counts: Array) -> float:
    return float(np.divide((happened * counts).sum(), counts.sum()))


def _roc(ranks: Array, false: Array, counts: Array) -> tuple[Array, Array]:
    false_alarms, caught = (
        np.bincount(ranks + 1, counts * side).cumsum() for side in (~false, false)
    )
    return false_alarms / false_alarms[-1], caught / caught[-1]
