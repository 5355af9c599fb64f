"""The paper's method and its two baselines, for comparison with the default ranker."""

import numpy as np

from cutline_models.messages import Answers
from cutline_models.pixels.ranker.terms import Array, Tensors, Terms, support, whole

CLASSES = ("true_and_yes", "fake_and_no", "true_and_no", "fake_and_yes")
"""In the order of section 3.2, which equation 4 relies on. Algorithm 2 numbers them otherwise."""


def cosine(tensors: Tensors, answers: Answers) -> Terms:
    """The whole caption against the photo, with no claims."""
    fit = 100 * whole(answers) @ answers.passages.astype(np.float32).T
    none = np.zeros((len(fit), 0))
    return Terms(tensors["caption_fits_above"] - fit, none, none, none)


def vote(tensors: Tensors, answers: Answers) -> Terms | None:
    """The paper without its ranker: the share of answers that are no."""
    if not answers.caption.claims:
        return None
    supported = support(tensors, answers)
    yes = supported > 0
    return Terms(None, np.where(yes, -1, 1) / yes.shape[1], supported, -supported)


def ranked_vote(tensors: Tensors, answers: Answers) -> Terms | None:
    """The paper: the same vote, among the k claims whose answers are likeliest to be supportive."""
    if not answers.caption.claims:
        return None
    supported = support(tensors, answers)
    caption, queries = answers.passages[0].astype(np.float32), answers.claims.astype(np.float32)
    logits = classify(tensors, whole(answers)[:, None], caption, queries)
    chances = np.exp(logits - logits.max(-1, keepdims=True))
    supportive = chances[..., :2].sum(-1) / chances.sum(-1)  # Equations 3 and 4
    chosen = (-supportive).argsort(1).argsort(1) < tensors["top_k"][0]
    votes = np.where(supported > 0, -1, 1) * chosen / chosen.sum(1, keepdims=True)
    return Terms(None, votes, supported, supportive)


def classify(weights: Tensors, photo: Array, caption: Array, query: Array) -> Array:
    """The logits of the four `CLASSES`. Training runs this same code on torch's tensors."""
    width = photo.shape[-1]  # Brings a product of unit vectors back to about unit variance.
    boosted_query, boosted_caption = width * query * photo, width * caption * photo  # Equation 1
    hidden = (boosted_caption @ weights["map_in"] + weights["map_in_bias"]).clip(0)
    fused = boosted_query * (hidden @ weights["map_out"] + weights["map_out_bias"])  # Equation 2
    logits: Array = fused @ weights["classes"] + weights["classes_bias"]
    return logits
