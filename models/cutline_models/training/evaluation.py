"""The paper's two tables, for several rankers on the same posts."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cutline_models.errors import SetupError
from cutline_models.pixels.ranker.ranker import Models, Ranker
from cutline_models.training.examples import Example, labels, scores
from cutline_models.training.hits import DEPTHS, table_2
from cutline_models.training.metrics import Estimate, table_1
from cutline_models.training.shown import shown

Table = dict[str, dict[str, Estimate]]
"""By row, then by column."""

_ROWS = {
    "cosine": "Caption cosine",
    "vote": "The paper without its ranker",
    "paper": "The paper",
    "cutline": "Cutline",
}
_COLUMNS = {
    "accuracy": "Accuracy",
    "auc": "AUC",
    "far": "FAR",
    "frr": "FRR",
    "caught_at_1_percent": "Caught at 1% false alarms",
    "caught": "Caught at its threshold",
    "honest_accused": "Honest accused",
    "coverage": "Coverage",
    **{f"hit_at_{depth}": f"HIT@{depth}" for depth in DEPTHS},
    **{f"lead_at_{depth}": f"Lead on random, @{depth}" for depth in DEPTHS[:2]},
    "answered": "Checked posts with an answer",
    "no_to_honest": "Answers on honest posts that say no",
    "yes_to_false_words": "Claims with false words answered yes",
    "changed_first": "Changed claim ranks first",
    "changed_by_chance": "By chance",
}


@dataclass(frozen=True)
class Evaluation:
    posts: int
    table_1: dict[str, Table]
    """For all posts, and for the honest ones against each `kind` of false one."""
    table_2: Table
    evidence: Table
    """What a verdict of the ranker under test would show, with the gate on."""

    def markdown(self) -> str:
        tables = {f"Table 1: {name}": table for name, table in self.table_1.items()}
        tables["Table 2: miscaptions"] = self.table_2
        tables["Evidence"] = {name: row for name, row in self.evidence.items() if row}
        parts = [f"## {name}\n\n{_markdown(table)}" for name, table in tables.items() if table]
        return "\n\n".join([f"{self.posts:,} posts. In brackets: 95% intervals, by group.", *parts])


def baselines(models: Models) -> list[Ranker]:
    """The shipped rankers for the other rows, where they fit the models."""
    rankers = []
    for method in ("cosine", "vote", "paper"):
        with suppress(SetupError):
            ranker = Ranker.shipped(method, models)
            ranker.check(models)
            rankers.append(ranker)
    return rankers


def evaluate(
    rankers: Sequence[Ranker], threshold: float, examples: Sequence[Example], plots: Path | None
) -> Evaluation:
    """The last ranker is the one under test, at `threshold`. The others keep their own.

    As in the paper, every caption is checked and every claim counts. One more row has the gate on.
    """
    rows = {_ROWS[ranker.card.method]: ranker for ranker in rankers}
    scored = {name: scores(ranker, examples, gated=False) for name, ranker in rows.items()}
    gated = f"{_ROWS[rankers[-1].card.method]}, with the gate"
    scored[gated] = scores(rankers[-1], examples)
    subsets = {"all posts": list(range(len(examples)))}
    for kind in ("swapped", "miscaptioned"):
        if any(example.kind == kind for example in examples):
            chosen = [i for i, e in enumerate(examples) if e.kind == kind or not e.out_of_context]
            subsets[f"true against {kind}"] = chosen
    first = {
        subset: {
            name: table_1(
                scored[name][chosen],
                labels(examples)[chosen],
                [examples[index].group for index in chosen],
                threshold if ranker is rankers[-1] else ranker.card.calibration.threshold,
            )
            for name, ranker in {**rows, gated: rankers[-1]}.items()
        }
        for subset, chosen in subsets.items()
    }
    with_claims = {name: ranker for name, ranker in rows.items() if ranker.card.method != "cosine"}
    second = {
        name: table_2(r, examples) for name, r in {"Random pick": None, **with_claims}.items()
    }
    if plots:
        from cutline_models.training.plots import write_plots

        write_plots(plots, scored, labels(examples))
    second = {name: row for name, row in second.items() if row}
    return Evaluation(len(examples), first, second, {gated: shown(rankers[-1], examples)})


def _markdown(table: Table) -> str:
    columns = [column for column in _COLUMNS if column in next(iter(table.values()))]
    lines = [["Method", *(_COLUMNS[column] for column in columns)], ["---"] * (len(columns) + 1)]
    lines += [
        [name, *(_cell(column, row[column]) for column in columns)] for name, row in table.items()
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(column: str, estimate: Estimate) -> str:
    if math.isnan(estimate.value):
        return "–"
    if column == "auc":
        return f"{estimate.value:.3f} ({estimate.low:.3f} to {estimate.high:.3f})"
    return f"{estimate.value:.1%} ({100 * estimate.low:.1f} to {100 * estimate.high:.1f})"
