"""How well the evidence that verdicts show holds, and whether it finds a changed word."""

from collections.abc import Sequence

import numpy as np

from cutline_models.pixels.check import PixelCheck
from cutline_models.pixels.ranker.ranker import Ranker, Weighing
from cutline_models.training.examples import Example
from cutline_models.training.foils import holds
from cutline_models.training.hits import miscaptions, most_accusing
from cutline_models.training.metrics import Estimate, bootstrap

Count = tuple[str, float, float]
"""A post's group, and its part of a figure's numerator and denominator."""


def shown(ranker: Ranker, examples: Sequence[Example]) -> dict[str, Estimate]:
    """A figure that the posts cannot give is left out. The whole caption's answer never counts."""
    check = PixelCheck(ranker, 1)

    def answers(example: Example) -> dict[str, str] | None:
        weighing = ranker.weigh(example.answers)
        if not isinstance(weighing, Weighing):
            return None
        evidence, _ = check.evidence(weighing, example.answers)
        return {item.question: item.answer for item in evidence if item.kind != "caption"}

    checked = [(e, said) for e in examples if (said := answers(e)) is not None]
    counts: dict[str, list[Count]] = {
        "answered": [(e.group, bool(said), 1) for e, said in checked],
        "no_to_honest": [
            (e.group, list(said.values()).count("no"), len(said))
            for e, said in checked
            if not e.out_of_context
        ],
        "yes_to_false_words": [],
        "changed_first": [],
        "changed_by_chance": [],
    }
    for case, hits in miscaptions(examples):
        if (said := answers(case)) is not None:
            false = [c for c, hit in zip(case.answers.caption.claims, hits, strict=True) if hit]
            yes = sum(said.get(claim.question) == "yes" for claim in false)
            counts["yes_to_false_words"].append((case.group, yes, len(false)))
    for foil in (example.foil for example in examples):
        if foil and foil.changed and (order := most_accusing(ranker, foil)):
            hits = [holds(c, foil.text, foil.changed) for c in foil.answers.caption.claims]
            counts["changed_first"].append((foil.group, hits[order[0]], 1))
            counts["changed_by_chance"].append((foil.group, sum(hits) / len(hits), 1))
    return {name: _ratio(each) for name, each in counts.items() if each}


def _ratio(counts: list[Count]) -> Estimate:
    groups, above, below = zip(*counts, strict=True)
    return bootstrap(groups, lambda drawn: {"": np.divide(drawn @ above, drawn @ below)})[""]
