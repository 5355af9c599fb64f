"""From labelled posts to a ranker with a calibrated score and threshold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from cutline_models.errors import SetupError
from cutline_models.pixels import grades
from cutline_models.pixels.ranker import rivals
from cutline_models.pixels.ranker.ranker import (
    Calibration,
    Card,
    MethodName,
    Models,
    Ranker,
    Weighing,
)
from cutline_models.pixels.ranker.terms import (
    KINDS,
    Array,
    Tensors,
    answer_features,
    kinds,
    signs,
    whole,
)
from cutline_models.training.default_ranker import fit_default_ranker, fit_importance
from cutline_models.training.examples import Example, labels, scores, split
from cutline_models.training.gate import written
from cutline_models.training.prototypes import prototypes
from cutline_models.training.query_ranker import fit_query_ranker
from cutline_models.training.thresholds import calibration

HELD_OUT = 0.35
CONFIDENCE = 0.9
LEAST_GROUPS = 30
RIVAL_CLAIMS = 32


def reference_texts() -> dict[str, list[str]]:
    """What training needs embedded besides the posts."""
    lists = {name: written(name) for name in ("chatter", "descriptions")}
    return {**lists, "rivals": rivals.PROMPTS}


def fit(
    method: MethodName,
    examples: Sequence[Example],
    references: dict[str, Array],
    models: Models,
    false_alarm_rate: float,
) -> Ranker:
    """The score's scale and the threshold come from groups that the weights never saw."""
    seen, held = split(examples, HELD_OUT, "calibration")
    seen = [
        example for example in seen if example.answers.indexes and example.answers.caption.claims
    ]
    for part in (seen, held):
        for false in (False, True):
            if len({e.group for e in part if e.out_of_context == false}) < LEAST_GROUPS * HELD_OUT:
                raise SetupError(
                    f"Training needs English posts with photos from some {LEAST_GROUPS} groups or "
                    "more, under each of the two labels"
                )
    unset = Calibration(threshold=1, honest_posts=0, false_alarm_rate=0, confidence=0)
    card = Card(method=method, trained_with=models, trained_on=len(seen), calibration=unset)
    tensors = _caption_cosine(seen) if method == "cosine" else _answers(seen)
    if method == "paper":
        tensors |= fit_query_ranker(seen, tensors)
    if method == "cutline":
        tensors |= fit_default_ranker(seen, tensors, references)
        tensors["rivals"] = references["rivals"]
        honest = (e.answers for e in examples if e.answers.indexes and not e.out_of_context)
        trials = ((whole(answers)[0], answers.caption.claims) for answers in honest)
        card.rivals = rivals.measure(trials, references["rivals"].astype(np.float32))
        card.rival_prompts = rivals.PROMPTS
    ranker = Ranker(card, {**tensors, "calibration": np.array([1.0, 0.0])})
    if method == "cutline":
        ranker = measured(_scaled(with_importance(ranker, held), held), held)
    else:
        ranker = _scaled(ranker, held)
    honest_scores = scores(ranker, [e for e in held if not e.out_of_context], gated=False)
    return ranker.calibrated(calibration(honest_scores, false_alarm_rate, CONFIDENCE))


def with_importance(ranker: Ranker, unseen: Sequence[Example]) -> Ranker:
    claiming = [e for e in unseen if e.answers.indexes and e.answers.caption.claims]
    importance = fit_importance(ranker.weights, claiming)
    return replace(ranker, tensors={**ranker.tensors, "importance": importance})


def measured(ranker: Ranker, unseen: Sequence[Example]) -> Ranker:
    """With a record of how often each grade of answer is right."""
    weighed = ((ranker.weigh(example.answers, gated=False), example) for example in unseen)
    record = grades.measure(
        (grades.grades(example.answers.caption.claims, weighing), example.out_of_context)
        for weighing, example in weighed
        if isinstance(weighing, Weighing)
    )
    return replace(ranker, card=ranker.card.model_copy(update={"answers": record}))


def _caption_cosine(examples: Sequence[Example]) -> Tensors:
    cosines = [whole(example.answers)[0] @ example.answers.passages[0] for example in examples]
    return {"caption_fits_above": np.array([100 * np.mean(cosines)])}


def _answers(examples: Sequence[Example]) -> Tensors:
    """For each kind of claim, what tells a claim's own photo from another."""
    answers = [example.answers for example in examples]
    claims = np.concatenate([each.claims for each in answers])
    kind = np.concatenate([kinds(each) for each in answers])
    stated = np.concatenate([signs(each) for each in answers]) > 0
    honest = np.repeat(~labels(examples), [len(each.claims) for each in answers])
    # A kind that is too rare to fit by itself is fitted with all the others.
    members = [stated & (kind == index) for index in range(len(KINDS))]
    members = [
        chosen if min((chosen & honest).sum(), (chosen & ~honest).sum()) >= 50 else stated
        for chosen in members
    ]
    tensors = {
        "mean_photo": np.mean([whole(each)[0] for each in answers], 0),
        "claim_prototypes": np.stack(
            [prototypes(claims[m & honest], RIVAL_CLAIMS) for m in members]
        ),
    }
    precise = {name: tensor.astype(np.float32) for name, tensor in tensors.items()}
    features = np.concatenate([answer_features(precise, each)[0] for each in answers])
    weights = [np.append(*_logistic(features[chosen, :-1], honest[chosen])) for chosen in members]
    return {**tensors, "answer_weights": np.stack(weights)}


def _scaled(ranker: Ranker, examples: Sequence[Example]) -> Ranker:
    """Platt scaling at even prior odds."""
    weighed = [(ranker.weigh(e.answers, gated=False), e.out_of_context) for e in examples]
    checked = [(w.log_odds, false) for w, false in weighed if isinstance(w, Weighing)]
    if len({false for _, false in checked}) < 2:
        raise SetupError("Training needs captions that make claims, under both labels")
    log_odds, false = map(np.array, zip(*checked, strict=True))
    (scale,), bias = _logistic(log_odds[:, None], false)
    return replace(
        ranker, tensors={**ranker.tensors, "calibration": np.array([max(scale, 0), bias])}
    )


def _logistic(features: Array, outcomes: Array) -> tuple[Array, float]:
    model = LogisticRegression(class_weight="balanced", max_iter=1000).fit(features, outcomes)
    return model.coef_[0], float(model.intercept_[0])
