"""What every ranking method starts from, and what it gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from cutline_models.stages import Answers
from cutline_schemas.verdict import ClaimKind

KINDS: tuple[ClaimKind, ...] = get_args(ClaimKind)

Array = NDArray[Any]
Tensors = dict[str, Array]


@dataclass(frozen=True)
class Terms:
    """The parts of a score before calibration, with a row for each photo. Positive accuses."""

    passages: Array | None
    claims: Array
    yes: Array
    priority: Array
    """Orders claims of equal weight."""


Method = Callable[[Tensors, Answers], Terms | None]
"""Gives None for a caption in which it finds nothing to check."""


def whole(answers: Answers) -> Array:
    """The embeddings of the whole photos."""
    return answers.photos[:, 0].astype(np.float32)


def kinds(answers: Answers) -> Array:
    return np.array([KINDS.index(claim.kind) for claim in answers.caption.claims], int)


def signs(answers: Answers) -> Array:
    """-1 for a negated claim: the photo was asked for the thing that it denies."""
    return np.array([-1 if claim.negated else 1 for claim in answers.caption.claims], np.float32)


def support(tensors: Tensors, answers: Answers) -> Array:
    """How far each photo bears out each claim. Above zero, the answer is yes."""
    if answers.votes is not None:
        return signs(answers) * answers.votes
    cosines = whole(answers) @ answers.claims.astype(np.float32).T
    result: Array = signs(answers) * 100 * (cosines - tensors["yes_above"][kinds(answers)])
    return result
