"""The event that keeps a pipeline for later audits."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from cutline_schemas.verdict import Pipeline


class PipelineRecord(BaseModel):
    """Written by each worker as it starts, to a compacted topic, with the fingerprint as key."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    schema_version: Literal[1] = 1
    pipeline: Pipeline
    ranker: bytes = Field(description="The ranker's file, in URL-safe base64.", repr=False)
