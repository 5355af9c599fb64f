"""Training Cutline's own ranker."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from torch.nn.functional import cross_entropy

from cutline_models.pixels.ranker import default
from cutline_models.pixels.ranker.terms import Array, Tensors, whole
from cutline_models.training.examples import Example
from cutline_models.training.prototypes import prototypes

FOLDS = 4
PROTOTYPES = 768
RANK = 16
STEPS = 60
LEAST_IMPORTANCE = 0.3
"""Every claim counts for something, so that the evidence can say which words the photo fails."""


def fit_default_ranker(
    examples: Sequence[Example], shared: Tensors, references: dict[str, Array]
) -> Tensors:
    """The features are learned from honest posts, and weighed on groups that they did not see."""
    rows = []
    for learning, unseen in GroupKFold(FOLDS).split(examples, groups=[e.group for e in examples]):
        tensors = {**shared, **_features([examples[index] for index in learning])}
        precise = {name: tensor.astype(np.float32) for name, tensor in tensors.items()}
        rows += [_row(precise, examples[index]) for index in unseen]
    weights = _weights(*map(np.array, zip(*rows, strict=True)))
    return {**_features(examples), **weights, **_chatter_gate(examples, references)}


def _features(examples: Sequence[Example]) -> Tensors:
    honest = [example.answers for example in examples if not example.out_of_context]
    photos = np.stack([whole(answers)[0] for answers in honest])
    captions = np.stack([answers.passages[0] for answers in honest]).astype(np.float32)
    return {
        "photo_prototypes": prototypes(photos, PROTOTYPES),
        "caption_prototypes": prototypes(captions, PROTOTYPES),
        **_adapters(torch.from_numpy(photos), torch.from_numpy(captions)),
    }


def _adapters(photos: Any, captions: Any) -> Tensors:
    """Contrastive training: each pair against the 1,000 others of its step, the hardest most."""
    generator = torch.Generator().manual_seed(0)
    width = photos.shape[1]
    weights: dict[str, Any] = {}
    for side in ("photo", "caption"):
        weights[f"{side}_gain"] = torch.ones(width)
        weights[f"{side}_shift"] = torch.zeros(width)
        weights[f"{side}_down"] = 0.02 * torch.randn(width, RANK, generator=generator)
        weights[f"{side}_up"] = torch.zeros(RANK, width)
    rates = [
        {"params": [weight.requires_grad_()], "lr": 1e-4 if name.endswith("shift") else 1e-3}
        for name, weight in weights.items()
    ]
    optimiser = torch.optim.Adam(rates)
    for _ in range(STEPS):
        batch = torch.randperm(len(photos), generator=generator)[:1000]
        left = default.adapt(weights, "photo", photos[batch])
        logits: Any = 90 * left @ default.adapt(weights, "caption", captions[batch]).T
        matches = torch.arange(len(batch))
        optimiser.zero_grad()
        (cross_entropy(logits, matches) + cross_entropy(logits.T, matches)).backward()
        optimiser.step()
    return {name: weight.detach().numpy() for name, weight in weights.items()}


def _row(tensors: Tensors, example: Example) -> tuple[Array, Array, bool]:
    answers = example.answers
    caption = default.caption_features(tensors, whole(answers), answers.passages.astype(np.float32))
    doubts, _ = default.claim_doubts(tensors, answers)
    by_topic = np.bincount(default.topics(answers), doubts[0], len(default.TOPICS))
    return caption[0, 0], by_topic, example.out_of_context


def _weights(captions: Array, claims: Array, false: Array) -> Tensors:
    centre = captions.mean(0)
    free, importance = _regression(captions - centre, claims, false)
    return {"caption_centre": centre, "caption_weights": free, "importance": importance}


def fit_importance(tensors: Tensors, examples: Sequence[Example]) -> Array:
    """How much each topic's claims count, when some false posts have a single false detail.

    A swapped photo fails the whole caption, which leaves the claims nothing to add. A foil does
    not.
    """
    foils = [example.foil for example in examples if example.foil]
    rows = [_row(tensors, example) for example in [*examples, *foils]]
    captions, claims, false = map(np.array, zip(*rows, strict=True))
    whole_caption = (captions - tensors["caption_centre"]) @ tensors["caption_weights"]
    is_foil = np.arange(len(rows)) >= len(examples)
    # Each kind of false post is set against the honest ones by itself, with its own caption weight.
    against = [~is_foil, is_foil | ~false] if foils else [~is_foil]
    with_bias = np.column_stack([whole_caption, np.ones(len(rows))])
    free = block_diag(*(with_bias[chosen] for chosen in against))
    stacked = (np.concatenate([each[chosen] for chosen in against]) for each in (claims, false))
    return _regression(free, *stacked)[1]


def _regression(free: Array, claims: Array, false: Array) -> tuple[Array, Array]:
    """A logistic regression in which a "no" can only accuse, and a "yes" only clear."""
    features = np.column_stack([free, claims, np.ones(len(false))])

    def loss(weights: Array) -> tuple[float, Array]:
        logits = features @ weights
        value = (np.logaddexp(0, logits) - false * logits).sum() + weights @ weights
        return float(value), features.T @ (expit(logits) - false) + 2 * weights

    count = free.shape[1]
    unbounded: list[tuple[float | None, None]] = [(None, None)]
    bounds = unbounded * count + [(LEAST_IMPORTANCE, None)] * claims.shape[1] + unbounded
    fitted = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    return fitted[:count], fitted[count:-1]


def _chatter_gate(examples: Sequence[Example], references: dict[str, Array]) -> Tensors:
    """Tells chatter from the training captions and from plain descriptions."""
    captions = np.unique([example.answers.passages[0] for example in examples], axis=0)
    groups = [references["chatter"], references["descriptions"], captions]
    sizes = [len(group) for group in groups]
    shares = np.repeat(np.array([1, 0.5, 2]) / sizes, sizes)
    gate = LogisticRegression(C=3e4, max_iter=1000).fit(
        np.concatenate(groups).astype(np.float32), np.repeat([0, 1, 1], sizes), shares
    )
    return {"checkable": gate.coef_[0], "checkable_bias": gate.intercept_}
