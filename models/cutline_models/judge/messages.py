"""What the judge is given, and what it finds. Both can be pickled."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from cutline_models.memory.uses import Use
from cutline_schemas.verdict import JudgedPost, Region, Span, WordsSource

Kind = Literal["upheld", "outdated", "date", "place", "story", "overturned", "agrees", "corrects"]
"""`outdated` is a date after the photo was published, and `date` one that its caption rules out."""
CLEARING: tuple[Kind, ...] = "overturned", "agrees", "corrects"


@dataclass(frozen=True)
class Hearing:
    """A post with a photo that the memory knows."""

    post: JudgedPost
    lang: str | None
    files: dict[int, bytes]
    """The known photos, by their index in the post."""
    uses: list[Use]
    posted: date | None
    """The day that "today" means in the post."""


@dataclass(frozen=True)
class Words:
    """Where in a post a finding rests."""

    source: WordsSource = "text"
    quote: str | None = None
    """The words, unless they are the post's text."""
    marks: tuple[Span, ...] = ()
    """In the quote or the text, the most telling first."""
    said: str = ""
    """The first mark in plain letters."""
    region: Region | None = None
    lang: str | None = None


@dataclass(frozen=True)
class Finding:
    kind: Kind
    use: Use
    log_odds: float
    """That the post is out of context, at even prior odds."""
    words: Words = Words()
    rival: str | None = None
    """What the earlier use says instead."""
