"""The settings for the service."""

from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    PositiveFloat,
)

from cutline_schemas.times import parse_time
from cutline_streams.kafka.settings import TopicSettings
from cutline_streams.pipeline.settings import LateSettings, PipelineSettings
from cutline_streams.sources.settings import LookupSettings


def _start(value: str) -> str:
    return value if value in ("earliest", "latest") else parse_time(value).isoformat()


class ServiceSettings(BaseModel):
    start: Annotated[str, AfterValidator(_start)] = Field(
        "earliest", description="Where a new group starts: earliest, latest or a time."
    )
    session_timeout: PositiveFloat = Field(
        30, description="Seconds after which a silent worker's partitions go to the others."
    )
    drain_timeout: float = Field(
        25, ge=0, description="Seconds to finish the posts in hand after SIGTERM."
    )
    memory_days: PositiveFloat = Field(
        365, description="Days for which a post stays in the photo memory. Archives stay."
    )
    listen: str | None = Field(
        None,
        pattern=r"^.*:\d{1,5}$",
        description="HOST:PORT for /metrics, /alive and /ready. :PORT is every interface.",
    )
    stuck_after: PositiveFloat = Field(
        600, description="Seconds without progress on work in hand, after which /alive fails."
    )


class WorkerSettings(
    ServiceSettings, TopicSettings, PipelineSettings, LookupSettings, LateSettings
):
    pass
