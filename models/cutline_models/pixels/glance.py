"""A first look at a photo in low resolution, and when that is not enough. This imports no torch."""

from cutline_models.messages import Answers
from cutline_models.pixels.ranker.ranker import Ranker, Weighing

GRID = 10
"""Patches along a side, of the default backbone's 16."""
FITS = 0.5
"""The score up to which a glance settles a post. Every higher score is from a full look, so a
threshold that was calibrated on full looks still holds."""


def leaves_doubt(ranker: Ranker, answers: Answers) -> bool:
    """A caption that reports nothing is read only for `check`, where the answers are the point."""
    weighing = ranker.weigh(answers)
    if not isinstance(weighing, Weighing):
        return not answers.caption.reports
    return weighing.score > FITS
