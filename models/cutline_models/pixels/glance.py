"""A first look at a photo in low resolution, and when that is not enough. This imports no torch."""

from dataclasses import dataclass

from cutline_models.checks import chance
from cutline_models.messages import Answers
from cutline_models.pixels.ranker.ceiling import ceiling
from cutline_models.pixels.ranker.ranker import Ranker, Weighing

GRID = 10
"""Patches along a side, of the default backbone's 16."""
FITS = 0.5
"""The score up to which a glance settles a post."""
LEAST_THRESHOLD = 0.9
"""With a lower threshold, a glance would let too many posts pass that a full look accuses."""


@dataclass(frozen=True)
class Glance:
    ranker: Ranker
    threshold: float

    def leaves_doubt(self, answers: Answers) -> bool:
        """Whether a full look might accuse the post. So no accusation rests on a glance."""
        weighing = self.ranker.weigh(answers)
        if not isinstance(weighing, Weighing) or weighing.score <= FITS:
            return False
        return chance(ceiling(answers.caption.passages)) > self.threshold
