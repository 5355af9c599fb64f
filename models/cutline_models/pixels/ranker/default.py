"""Cutline's ranker: one weight for the caption as a whole, and one for each claim."""

from typing import get_args

import numpy as np

from cutline_models.claims.claim import Topic
from cutline_models.messages import Answers
from cutline_models.pixels.ranker.terms import Array, Tensors, Terms, soft_maximum, support, whole

TOPICS: tuple[Topic, ...] = get_args(Topic)

FADE = 3.0
"""The log-odds over which a caption goes from chatter to a full claim."""


def weigh(tensors: Tensors, answers: Answers) -> Terms:
    passages = answers.passages.astype(np.float32)
    checkable = checkability(tensors, passages)
    if not answers.caption.claims:
        checkable[0] = 0
    fit = caption_features(tensors, whole(answers), passages) - tensors["caption_centre"]
    doubt, supported = claim_doubts(tensors, answers)
    importance = tensors["importance"][topics(answers)]
    caption = fit @ tensors["caption_weights"]
    return Terms(caption, importance * doubt, supported, doubt, checkable)


def checkability(tensors: Tensors, passages: Array) -> Array:
    """0 for a joke, a reaction or an opinion: those fit no photo, and are no lie about one.

    It rises gradually, so that a score cannot jump when rounding moves a caption over the line.
    """
    log_odds = passages @ tensors["checkable"] + tensors["checkable_bias"]
    result: Array = np.clip(log_odds / FADE, 0, 1)
    return result


def caption_features(tensors: Tensors, photos: Array, passages: Array) -> Array:
    """By photo and passage: how well they fit each other, and how well each fits other news.

    A photo of some well-known thing that fits other captions far better is the surest sign.
    """
    cosines = 100 * photos @ passages.T
    adapted = 100 * adapt(tensors, "photo", photos) @ adapt(tensors, "caption", passages).T
    other_captions = 100 * photos @ tensors["caption_prototypes"].T
    other_photos = 100 * passages @ tensors["photo_prototypes"].T
    features = np.broadcast_arrays(
        cosines,
        adapted,
        soft_maximum(other_captions, 1)[:, None],
        other_captions.mean(1)[:, None],
        soft_maximum(other_photos, 1),
        other_photos.mean(1),
    )
    return np.stack(features, -1)


def adapt(weights: Tensors, side: str, vectors: Array) -> Array:
    """A small learned change to the backbone's space. Training runs this on torch's tensors."""
    moved = vectors * weights[f"{side}_gain"] + weights[f"{side}_shift"]
    moved = moved + vectors @ weights[f"{side}_down"] @ weights[f"{side}_up"]
    result: Array = moved / (moved * moved).sum(-1)[:, None] ** 0.5
    return result


def claim_doubts(tensors: Tensors, answers: Answers) -> tuple[Array, Array]:
    """How much each answer speaks against its claim, and its log-odds of yes.

    A caption's claims overlap, so together they count as their mean. A negated one counts little,
    since an honest "no sign of the boat" often stands under a photo of the boat.
    """
    supported = support(tensors, answers)
    trust = np.array([0.1 if claim.negated else 1 for claim in answers.caption.claims])
    doubt = -2 * np.tanh(supported / 2) * trust / max(len(trust), 1)
    return doubt, supported


def topics(answers: Answers) -> Array:
    return np.array([TOPICS.index(claim.topic) for claim in answers.caption.claims], int)
