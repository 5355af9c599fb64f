"""Algorithm 2 of the paper: training the query ranker."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from cutline_models.pixels.ranker.paper import CLASSES, classify, ranked_vote
from cutline_models.pixels.ranker.terms import Tensors, support
from cutline_models.training.examples import Example, labels, split

HIDDEN = 32
EPOCHS = 12
TOP_K = (1, 3, 5, 7)


def fit_query_ranker(examples: Sequence[Example], shared: Tensors) -> Tensors:
    """The epoch and k are those that do best on groups held out of the gradient descent.

    The paper had 71,072 posts. With fewer, a narrow MLP and weight decay keep it from overfitting.
    """
    fitting, choosing = split(examples, 0.2, "query ranker")
    photos, captions, queries, owners, classes = _triplets(fitting, shared)
    generator = torch.Generator().manual_seed(0)
    width = photos.shape[1]
    weights: dict[str, Any] = {
        "map_in": torch.randn(width, HIDDEN, generator=generator) / width,
        "map_in_bias": torch.zeros(HIDDEN),
        "map_out": torch.zeros(HIDDEN, width),
        "map_out_bias": torch.ones(width),
        "classes": torch.zeros(width, len(CLASSES)),
        "classes_bias": torch.zeros(len(CLASSES)),
    }
    optimiser = torch.optim.AdamW(
        [w.requires_grad_() for w in weights.values()], 1e-3, weight_decay=0.1
    )
    candidates = []
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(classes), generator=generator).split(256):
            posts = owners[batch]
            logits: Any = classify(weights, photos[posts], captions[posts], queries[batch].float())
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(logits, classes[batch]).backward()
            optimiser.step()
        fitted = {name: weight.detach().numpy().copy() for name, weight in weights.items()}
        candidates += [{**fitted, "top_k": np.array([k])} for k in TOP_K]
    choosing = choosing[:1000]
    return max(candidates, key=lambda tensors: _auc({**shared, **tensors}, choosing))


def _triplets(examples: Sequence[Example], shared: Tensors) -> list[Any]:
    classes = [
        CLASSES.index(
            f"{'fake' if example.out_of_context else 'true'}_and_{'yes' if yes else 'no'}"
        )
        for example in examples
        for yes in support(shared, example.answers)[0] > 0
    ]
    answers = [example.answers for example in examples]
    arrays = [
        np.stack([each.photos[0, 0] for each in answers]).astype(np.float32),
        np.stack([each.passages[0] for each in answers]).astype(np.float32),
        np.concatenate([each.claims for each in answers]),
        np.repeat(np.arange(len(answers)), [len(each.claims) for each in answers]),
        np.array(classes),
    ]
    return [torch.from_numpy(array) for array in arrays]


def _auc(tensors: Tensors, examples: Sequence[Example]) -> float:
    votes = (ranked_vote(tensors, example.answers) for example in examples)
    shares = [terms.claims[0].sum() if terms else 0 for terms in votes]
    return float(np.nan_to_num(roc_auc_score(labels(examples), shares)))
