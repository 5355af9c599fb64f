"""The event that Cutline writes for input that it could not judge."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from cutline_schemas.binary import Base64
from cutline_schemas.verdict import Source

Cause = Literal[
    "invalid_json",
    "invalid_post",
    "post_too_large",
    "image_forbidden",
    "image_unavailable",
    "image_too_large",
    "image_unreadable",
    "model_failed",
    "output_too_large",
    "invalid_review",
    "unknown_post",
]


class DeadLetter(BaseModel):
    """Input that got no verdict, with the cause and the bytes to try it again."""

    schema_version: Literal[1] = 1
    error: Cause
    message: str
    post_id: str | None = None
    failed_at: datetime
    original: Base64 | None = Field(
        description="The input, byte for byte, in base64. Null if the broker would not take "
        "it, or if it may hold a direct message: it is then still at `source`.",
        repr=False,
    )
    source: Source | None = None
    line: int | None = Field(None, description="Where in a file the post was read.")
