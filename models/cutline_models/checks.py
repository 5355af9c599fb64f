"""What a check is: one way of examining a post, with its own basis and threshold."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from cutline_models.memory.uses import Use
from cutline_models.messages import Case
from cutline_schemas.verdict import Basis, Evidence, Reason, UnverifiedClaim


def chance(log_odds: float) -> float:
    return float(np.exp(-np.logaddexp(0, -log_odds)))


@dataclass(frozen=True)
class Opinion:
    """What one check makes of a post."""

    basis: Basis
    threshold: float
    bias: float
    evidence: list[Evidence]
    """Strongest first. The weights and the bias sum to the log-odds."""
    explanation: str
    priority: float | None = None
    """If it accuses: how often an alert of this basis and score is right."""
    clears: bool = False
    """Whether it vouches for the post, so that no check after it may accuse."""
    use: Use | None = None
    """The earlier use that it rests on."""
    conflicting: list[Use] = field(default_factory=list)
    unverified: list[UnverifiedClaim] = field(default_factory=list)
    language: str | None = None
    """Of the words that it read, if it knows better than the caption's reader."""

    @property
    def score(self) -> float:
        return chance(self.bias + sum(item.weight for item in self.evidence))

    @property
    def accuses(self) -> bool:
        return self.score > self.threshold


@dataclass(frozen=True)
class Abstention:
    """A check found nothing that it could examine, and says why."""

    reason: Reason
    explanation: str
    evidence: list[Evidence] = field(default_factory=list)
    """Answers that a person asked to see. They have no weight."""
    unverified: list[UnverifiedClaim] = field(default_factory=list)


class Check(Protocol):
    def __call__(self, case: Case, /) -> Opinion | Abstention | None:
        """None if the check does not apply to the post."""
