"""What every ranking method starts from, and what it gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from cutline_models.messages import Answers
from cutline_schemas.verdict import ClaimKind

KINDS: tuple[ClaimKind, ...] = get_args(ClaimKind)

Array = NDArray[Any]
Tensors = dict[str, Array]


@dataclass(frozen=True)
class Terms:
    """The parts of a score before calibration, with a row for each photo. Positive accuses."""

    passages: Array | None
    claims: Array
    support: Array
    """The log-odds of yes to each claim."""
    priority: Array
    """Orders claims of equal weight."""
    checkable: Array | None = None
    """How surely each passage claims something, from 0 to 1. It scales all the log-odds."""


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
    """The log-odds that each photo bears out each claim. Above zero, the answer is yes."""
    if answers.votes is not None:
        return signs(answers) * answers.votes
    weights = tensors["answer_weights"][kinds(answers)]
    result: Array = signs(answers) * (answer_features(tensors, answers) * weights).sum(-1)
    return result


def answer_features(tensors: Tensors, answers: Answers) -> Array:
    """A cosine alone is no answer: some claims suit every photo, and some photos every claim.

    So it stands beside the claim's fit to an average photo, and the photo's fit to rival claims
    of the same kind.
    """
    photos, claims = whole(answers), answers.claims.astype(np.float32)
    rivals = soft_maximum(100 * tensors["claim_prototypes"] @ photos.T, axis=1).T
    cosines, usual = 100 * photos @ claims.T, 100 * claims @ tensors["mean_photo"]
    return np.stack(np.broadcast_arrays(cosines, usual, rivals[:, kinds(answers)], 1), -1)


def soft_maximum(values: Array, axis: int) -> Array:
    top = values.max(axis, keepdims=True)
    result: Array = np.log(np.exp(values - top).sum(axis)) + top.squeeze(axis)
    return result
