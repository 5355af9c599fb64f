import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from cutline_models.errors import SetupError
from cutline_models.training.metrics import table_1
from cutline_models.training.thresholds import threshold_for

SCORES = st.sampled_from([0.1, 0.3, 0.5, 0.7, 0.9, math.nan])


@settings(max_examples=15)
@given(st.lists(st.tuples(SCORES, SCORES), min_size=1, max_size=20))
def test_auc_is_scikit_learns_with_an_unchecked_post_at_one_half(pairs):
    scores, false = np.ravel(pairs), np.tile([False, True], len(pairs))
    auc = table_1(scores, false, np.repeat(range(len(pairs)), 2), 0.8)["auc"]
    assert auc.value == pytest.approx(roc_auc_score(false, np.nan_to_num(scores, nan=0.5)))


def test_each_rate_counts_the_right_posts():
    scores = np.array([0.1, 0.6, 0.95, math.nan, 0.99, 0.7, 0.4, 0.2, math.nan])
    table = table_1(scores, np.arange(9) >= 4, list("abcdefghi"), 0.9)
    wanted = {
        "accuracy": 4 / 9,
        "far": 3 / 5,
        "frr": 2 / 4,
        "caught": 1 / 5,
        "honest_accused": 1 / 4,
    }
    assert {name: table[name].value for name in wanted} == pytest.approx(wanted)
    assert table["coverage"].value == pytest.approx(7 / 9)


def test_copies_within_a_group_do_not_narrow_the_interval():
    scores, false = np.random.default_rng(0).random(40), np.arange(40) % 2 == 0
    once = table_1(scores, false, np.arange(40), 0.9)["auc"]
    copied = table_1(np.tile(scores, 10), np.tile(false, 10), np.tile(np.arange(40), 10), 0.9)[
        "auc"
    ]
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_the_guarantee_holds_as_often_as_promised():
    samples = np.random.default_rng(0).random((2000, 600))
    true_rates = np.array([1 - threshold_for(sample, 0.01, 0.95) for sample in samples])
    assert 0.95 <= (true_rates <= 0.01).mean() < 0.995


def test_too_few_posts_are_refused_with_the_number_needed():
    with pytest.raises(SetupError, match="at least 299 honest posts"):
        threshold_for(np.zeros(298), 0.01, 0.95)


def test_a_sample_of_unchecked_posts_does_not_accuse_everyone():
    assert threshold_for(np.full(500, math.nan), 0.01, 0.95) == 0.5
