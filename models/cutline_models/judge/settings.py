"""The settings for the judge."""

from pathlib import Path

from pydantic import BaseModel, Field

from cutline_models.runtime.checkpoints import JUDGE_MODEL


class JudgeSettings(BaseModel):
    judge_model: str = Field(
        JUDGE_MODEL,
        description="The language model that the judge adapts: a hub name or a folder.",
    )
    judge_weights: Path | None = Field(
        None, description="Weights from `cutline train-judge`. Default: the shipped ones."
    )
