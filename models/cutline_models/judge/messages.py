"""What the judge is given, and what it finds. Both can be pickled."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from cutline_models.judge.differences import Ground
from cutline_models.memory.uses import Use
from cutline_models.words.context import Mention, When
from cutline_schemas.verdict import JudgedPost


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
class Finding:
    kind: Literal["upheld", "overturned", "outdated", "agrees", "contradicts"] | Ground
    use: Use
    log_odds: float
    words: Mention | When | None = None

    @property
    def accuses(self) -> bool:
        return self.log_odds > 0
