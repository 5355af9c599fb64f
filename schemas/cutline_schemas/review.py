"""A moderator's decision on a post, and the event that takes an alert back."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from cutline_schemas.post import Extra, Identifier

ReviewDecision = Literal["upheld", "overturned", "undone"]
RetractionCause = Literal["overturned", "edited", "deleted"]


def _lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


class Review(BaseModel):
    """Unknown fields are ignored."""

    post_id: Identifier
    decision: Annotated[ReviewDecision, BeforeValidator(_lowered)] = Field(
        description="upheld: the post is out of context. overturned: it is not. undone: its case "
        "is open again."
    )
    verdict_id: Identifier | None = Field(
        None, description="The alert that was reviewed. Default: the post's latest."
    )
    case_id: Extra = Field(None, description="The case that the moderator had open.")
    moderator: Extra = None
    reason: Extra = None


class Retraction(BaseModel):
    """An alert that no longer stands."""

    schema_version: Literal[1] = 1
    id: str = Field(description="The same for a repeat: keep the first.")
    verdict_id: str = Field(description="The alert's id.")
    post_id: str
    case_id: str
    cause: RetractionCause
    retracted_at: datetime = Field(description="The broker's time of the event that caused it.")
    overturned_by: Literal["moderator", "evidence"] | None = Field(
        None, description="`evidence` is something that the memory learned after the alert."
    )
    public: bool = Field(True, description="Whether the alert's post was public.")
