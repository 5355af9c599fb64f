"""The paper's Table 2: whether the top claims point at the words that are wrong."""

import math
import re
from collections.abc import Sequence

import numpy as np

from cutline_models.claims.claim import Claim
from cutline_models.pixels.ranker.ranker import Ranker, Weighing
from cutline_models.training.examples import Example
from cutline_models.training.metrics import Estimate, bootstrap, share

DEPTHS = (1, 3, 10)


def table_2(ranker: Ranker | None, examples: Sequence[Example]) -> dict[str, Estimate]:
    """HIT@k over the miscaptions, and its lead on a random pick. No ranker is that random pick.

    A miscaption's wrong words are those that the true caption of its group lacks. A claim is a
    hit if it has one. A post that the ranker does not check is a miss.
    """
    cases = miscaptions(examples)
    if not cases:
        return {}
    found, by_chance = [], []
    for case, hits in cases:
        by_chance.append([_chance(len(hits), sum(hits), depth) for depth in DEPTHS])
        order = most_accusing(ranker, case) if ranker else []
        found.append([any(hits[index] for index in order[:depth]) for depth in DEPTHS])
    chance = np.array(by_chance)
    result = np.array(found, float) if ranker else chance
    return bootstrap(
        [case.group for case, _ in cases],
        lambda counts: {
            f"{name}_at_{depth}": share(values[:, column], counts)
            for name, values in (("hit", result), ("lead", result - chance))
            for column, depth in enumerate(DEPTHS)
        },
    )


def miscaptions(examples: Sequence[Example]) -> list[tuple[Example, list[bool]]]:
    """Each with which of its claims hold a word that the true caption of its group lacks."""
    truths = {example.group: _words(example.text) for example in examples if example.kind == "true"}
    found = []
    for case in examples:
        if case.kind == "miscaptioned" and case.group in truths:
            wrong = _words(case.text) - truths[case.group]
            found.append((case, [bool(_content(c) & wrong) for c in case.answers.caption.claims]))
    return found


def most_accusing(ranker: Ranker, example: Example) -> list[int]:
    weighing = ranker.weigh(example.answers, gated=False)
    if not isinstance(weighing, Weighing):
        return []
    return sorted(weighing.claims, key=lambda index: -weighing.claims[index].weight)


def _chance(claims: int, hits: int, depth: int) -> float:
    """That a random pick of `depth` claims holds a hit.

    >>> _chance(4, 1, 3)
    0.75
    """
    depth = min(depth, claims)
    return 1 - math.comb(claims - hits, depth) / math.comb(claims, depth)


def _content(claim: Claim) -> set[str]:
    return _words(" ".join([*claim.terms, claim.phrase])) - _words(_FILLERS)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w\w+", text.lower()))


_FILLERS = "an the in on at of to by with near from for and being someone"
