"""A caption's elementary statements, and how each is put to a model and to a person."""

import math
from dataclasses import dataclass
from typing import Literal

from cutline_schemas.verdict import ClaimKind, Span

Topic = Literal["person", "place", "time", "name", "thing"]
"""What a claim is about. `name` is any other named entity: a company, an event, a film."""


@dataclass(frozen=True)
class Claim:
    kind: ClaimKind
    topic: Topic
    terms: tuple[str, ...]
    """The paper's X, Y and Z, as lemmas."""
    phrase: str
    """What is asserted, without any negation: "a dog chasing a ball", "in Valencia"."""
    negated: bool
    span: Span
    names: frozenset[Topic] = frozenset()
    """The topics of the proper names and the times that it mentions."""

    @property
    def prompt(self) -> str:
        """The text that a dual encoder compares with the photo.

        Such a model is blind to "not", so it gets the positive form and its answer is flipped.
        """
        return prompt(self.kind, self.phrase)

    @property
    def positive_question(self) -> str:
        if self.kind == "spatial_temporal":
            return f"Was the photo taken {self.phrase}?"
        if self.kind == "attribute":
            return f"Does the photo show {self.phrase}?"
        return f"Is the photo about {self.phrase}?"

    @property
    def question(self) -> str:
        """The question to which an honest post's answer is yes."""
        if not self.negated:
            return self.positive_question
        if self.kind == "spatial_temporal":
            return f"Is it true that the photo was not taken {self.phrase}?"
        return f"Is it true that the photo does not show {self.phrase}?"


def prompt(kind: ClaimKind, phrase: str) -> str:
    return f"a photo {'taken' if kind == 'spatial_temporal' else 'of'} {phrase}".lower()


@dataclass(frozen=True)
class Passage:
    text: str
    span: Span
    report: float = math.inf
    """The gate's log-odds that it reports something. Above zero, it passes."""
    earnest: float = math.inf
    """The gate's log-odds that it is meant in earnest, and is no deadpan joke."""


@dataclass(frozen=True)
class Caption:
    english: bool
    passages: tuple[Passage, ...]
    """One, or a few sentences of a post that is too long for the backbone to read at once."""
    claims: tuple[Claim, ...] = ()
    """Those of the first passage."""
    parser: str | None = None
    language: str | None = None
    reports: bool = True
    """Whether it reports something that a photo could bear out. If not, the pixels are spared."""
