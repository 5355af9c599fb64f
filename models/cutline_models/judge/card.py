"""What a file of the judge's weights says about itself. This imports no torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open

from cutline_models.errors import SetupError

Question = Literal["conflict", "repeat", "upheld", "dating"]
MemoryBasis = Literal["archive", "earlier_post"]


class Card(BaseModel):
    base: str
    """The label of the language model that the weights adapt."""
    trained_on: int
    """Pairs."""
    calibration: dict[Question, list[float]]
    """A weight for each of a question's signs, and then a bias."""
    thresholds: dict[MemoryBasis, float]

    def log_odds(self, question: Question, signs: Sequence[float]) -> float:
        """At even prior odds."""
        *weights, bias = self.calibration[question]
        return bias + sum(weight * sign for weight, sign in zip(weights, signs, strict=True))

    @classmethod
    def of(cls, path: Path) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                return cls.model_validate_json((file.metadata() or {}).get("card", ""))
        except (OSError, SafetensorError, ValidationError) as error:
            raise SetupError(f"{path} is not a file from `cutline train-judge`") from error
