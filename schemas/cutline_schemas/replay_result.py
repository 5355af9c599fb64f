"""The line that `cutline replay` writes for each post."""

from typing import Literal

from pydantic import BaseModel, Field

from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.verdict import Source, Verdict

Status = Literal[
    "same", "borderline", "changed", "missing", "photo_changed", "photo_gone", "erased"
]


class ReplayResult(BaseModel):
    """What a post got at the time, beside what it gets now."""

    schema_version: Literal[1] = 1
    status: Status
    post_id: str | None
    source: Source
    changes: list[str] = Field(description="What differs, in the outcome and in the pipeline.")
    recorded: Verdict | DeadLetter | None
    replayed: Verdict | DeadLetter | None = Field(description="Null, as is recorded, if erased.")
