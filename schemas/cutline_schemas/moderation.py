"""An alert in the formats of other moderation systems."""

from collections import Counter
from datetime import UTC, date, datetime
from typing import Literal, Self

from pydantic import BaseModel, Field

from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Verdict

_OSPREY_EPOCH_MS = 1_420_070_400_000
_FOUND = {
    "pixels": "compared the post's photo with its text, and found that the photo does not fit the "
    "text",
    "earlier_post": "found that the post's photo was posted before the time that its text gives",
    "archive": "found that the post's text conflicts with an archive's record of the same photo, "
    "or with a moderator's decision on it",
}
_KINDS = {
    "object": "who or what is shown",
    "spatial_temporal": "where or when it was taken",
    "activity": "what is happening",
    "relation": "who does what to whom",
    "attribute": "what something looks like",
}


class OspreyData(BaseModel):
    action_id: int = Field(description="A Snowflake, the same for a redelivered post.")
    action_name: Literal["cutline_alert"] = "cutline_alert"
    data: Verdict


class OspreyAction(BaseModel):
    """An alert as ROOST Osprey reads it from Kafka."""

    send_time: datetime
    data: OspreyData

    @classmethod
    def of(cls, alert: Verdict, posted: float | None) -> Self:
        """`posted` is the time of the post's record, which a redelivery keeps."""
        data = OspreyData(action_id=_snowflake(posted or 0, alert.id), data=alert)
        return cls(send_time=alert.decided_at, data=data)


class OspreyRetractionData(BaseModel):
    action_id: int = Field(description="A Snowflake, the same for a repeat.")
    action_name: Literal["cutline_retraction"] = "cutline_retraction"
    data: Retraction


class OspreyRetraction(BaseModel):
    """A retraction as ROOST Osprey reads it from Kafka."""

    send_time: datetime
    data: OspreyRetractionData

    @classmethod
    def of(cls, retraction: Retraction) -> Self:
        action_id = _snowflake(retraction.retracted_at.timestamp(), retraction.id)
        data = OspreyRetractionData(action_id=action_id, data=retraction)
        return cls(send_time=retraction.retracted_at, data=data)


class DsaFacts(BaseModel):
    """What a detector knows of a statement of reasons under the EU's Digital Services Act.

    The platform adds its decision, ground and category.
    """

    puid: str = Field(pattern="^[a-zA-Z0-9_-]{1,500}$", description="The verdict's id.")
    decision_facts: str = Field(
        max_length=5000, description="Quotes nothing of the post, since statements are public."
    )
    automated_detection: Literal["Yes"] = "Yes"
    source_type: Literal["SOURCE_VOLUNTARY"] = "SOURCE_VOLUNTARY"
    content_type: list[str] = ["CONTENT_TYPE_IMAGE", "CONTENT_TYPE_TEXT"]
    content_date: date = Field(
        description="The day of the post's record, which its author cannot set."
    )

    @classmethod
    def of(cls, alert: Verdict, posted: float | None) -> Self:
        """`posted` is the time of the post's record. Without one, the day of the alert is used."""
        doubted = Counter(e.kind for e in alert.evidence if e.answer == "no" and e.kind in _KINDS)
        facts = (
            f"An automated system {_FOUND[alert.basis or 'pixels']}. Its score was "
            f"{alert.score:.3f} on a scale from 0 to 1, where a score above "
            f"{alert.threshold or alert.pipeline.threshold:.3f} is flagged."
        )
        if doubted and alert.basis == "pixels":
            about = "; ".join(f"{_KINDS[kind]} ({count})" for kind, count in doubted.most_common())
            facts += f" The photo gave no support to statements about: {about}."
        day = (datetime.fromtimestamp(posted, UTC) if posted else alert.decided_at).date()
        return cls(puid=alert.id, decision_facts=facts, content_date=day)


def _snowflake(at: float, event_id: str) -> int:
    ticks = min(max(round(1000 * at) - _OSPREY_EPOCH_MS, 0), 2**41 - 1)
    return ticks << 22 | int(event_id, 16) % 2**22
