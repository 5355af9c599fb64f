"""The event that keeps a pipeline for later audits."""

from typing import Literal

from pydantic import BaseModel, Field

from cutline_schemas.binary import Base64
from cutline_schemas.verdict import Pipeline


class PipelineRecord(BaseModel):
    """Written by each worker as it starts, to a compacted topic, with the fingerprint as key."""

    schema_version: Literal[1] = 1
    pipeline: Pipeline
    ranker: Base64 = Field(description="The ranker's file, in base64.", repr=False)
