"""Labelled posts, as the models saw them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline_models.messages import Answers
from cutline_models.pixels.ranker.ranker import Ranker, Weighing
from cutline_models.pixels.ranker.terms import Array
from cutline_schemas.verdict import Span


@dataclass(frozen=True)
class Example:
    text: str
    answers: Answers
    out_of_context: bool
    group: str
    """Posts that share a story, and so must stay on one side of any split."""
    kind: str | None = None
    """VERITE's `true`, `swapped` or `miscaptioned`."""
    foil: "Example | None" = None
    """For an honest post: the same post with one word of its caption changed."""
    changed: Span | None = None
    """In a foil: where that word is."""


def split(
    examples: Sequence[Example], share: float, salt: str
) -> tuple[list[Example], list[Example]]:
    """The rest, and about `share` of the groups. The order of the posts plays no part."""
    groups = sorted(
        {e.group for e in examples}, key=lambda g: hashlib.sha256((salt + g).encode()).digest()
    )
    held = set(groups[: max(1, round(share * len(groups)))])
    return [e for e in examples if e.group not in held], [e for e in examples if e.group in held]


def labels(examples: Sequence[Example]) -> Array:
    return np.array([example.out_of_context for example in examples])


def scores(ranker: Ranker, examples: Sequence[Example], gated: bool = True) -> Array:
    """NaN where nothing could be checked."""
    weighings = (ranker.weigh(example.answers, gated) for example in examples)
    return np.array([w.score if isinstance(w, Weighing) else np.nan for w in weighings])
