"""The settings for the judge."""

from pydantic import BaseModel, Field

from cutline_models.runtime.checkpoints import ENTAILMENT_MODEL


class JudgeSettings(BaseModel):
    entailment_model: str = Field(
        ENTAILMENT_MODEL,
        description="The language-inference model that compares a caption with a trusted one: a "
        "hub name or a folder.",
    )
