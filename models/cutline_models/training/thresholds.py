"""The score above which a post is accused."""

import math

import numpy as np
from scipy.stats import binom

from cutline_models.errors import SetupError
from cutline_models.pixels.ranker.ranker import Calibration
from cutline_models.pixels.ranker.terms import Array


def calibration(honest: Array, rate: float, confidence: float) -> Calibration:
    """From the scores of honest posts."""
    return Calibration(
        threshold=threshold_for(honest, rate, confidence),
        honest_posts=len(honest),
        false_alarm_rate=rate,
        confidence=confidence,
    )


def threshold_for(scores: Array, rate: float, confidence: float) -> float:
    """A threshold that at most `rate` of further posts like these will pass.

    It is an order statistic, so it assumes nothing of the scores' distribution. The bound holds
    with probability `confidence` over the sample. A NaN is a post that could not be checked, and so
    can never be accused.

    >>> threshold_for(np.arange(1000) / 1000, 0.01, 0.95)
    0.995
    """
    count = len(scores)
    above = int(np.sum(binom.cdf(np.arange(count), count, rate) <= 1 - confidence)) - 1
    if above < 0:
        needed = math.ceil(math.log(1 - confidence) / math.log1p(-rate))
        raise SetupError(
            f"A rate of {100 * rate:.3g}% needs at least {needed:,} honest posts to calibrate on, "
            f"and there are {count:,}"
        )
    # However few posts could be checked, a post that is likelier honest is not accused.
    return max(0.5, float(np.sort(np.nan_to_num(scores))[-1 - min(above, count - 1)]))
