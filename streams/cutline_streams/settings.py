"""The settings of this package. Each becomes a flag and a `CUTLINE_*` variable."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, PositiveFloat, PositiveInt
from pydantic_settings import NoDecode

MEGABYTE = 1_000_000


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


CommaSeparated = Annotated[list[str], NoDecode, BeforeValidator(_split)]
TopicName = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,249}$")]


class FetchSettings(BaseModel):
    own_hosts: CommaSeparated = Field(
        [],
        description="Your image hosts and buckets, as HOST, HOST:PORT, *.DOMAIN or s3://BUCKET, "
        "with commas between. They may be private, and their outage pauses the work.",
    )
    max_image_bytes: PositiveInt = Field(50 * MEGABYTE, description="The largest photo file.")
    max_album_bytes: PositiveInt = Field(200 * MEGABYTE, description="All photos of one post.")
    fetch_timeout: PositiveFloat = Field(20, description="Seconds for one try at one photo.")
    fetch_deadline: PositiveFloat = Field(
        60, description="Seconds for which a stranger's failing host is tried again."
    )
    fetches_per_host: PositiveInt = Field(32, description="Downloads at once from one host.")
    photo_store: str | None = Field(
        None, description="A folder or s3://BUCKET/PREFIX that keeps each photo, for audits."
    )


class BatchSettings(BaseModel):
    batch_size: PositiveInt | None = Field(
        None, description="The most posts in a micro-batch. Default: 16, or 128 on a GPU."
    )
    batch_wait: float = Field(
        0.02, ge=0, description="Seconds that a post waits for its micro-batch to fill."
    )
    prepare_processes: PositiveInt | None = Field(
        None,
        description="Processes that decode and parse. Default: one for every 8 cores, or with a "
        "GPU all cores but 4.",
    )
    model_timeout: PositiveFloat = Field(
        120, description="Seconds after which a batch counts as hung."
    )
    max_post_bytes: PositiveInt = Field(
        24 * MEGABYTE, description="The largest post event, inline photos included."
    )


class PipelineSettings(FetchSettings, BatchSettings):
    pass


class KafkaSettings(BaseModel):
    brokers: CommaSeparated = Field(
        ["127.0.0.1:9092"], min_length=1, description="Kafka's HOST:PORT, with commas between."
    )
    posts_topic: TopicName = Field("posts", description="Where posts are read.")
    verdicts_topic: TopicName = Field("verdicts", description="Gets every verdict.")
    alerts_topic: TopicName = Field("alerts", description="Gets the verdicts that accuse.")
    dead_letters_topic: TopicName = Field("dead-letters", description="Gets what was not judged.")
    pipelines_topic: TopicName = Field(
        "pipelines", description="Keeps each pipeline that has run, by fingerprint."
    )
    group: str = Field("cutline", min_length=1, description="The workers' consumer group.")
    connect_timeout: PositiveFloat = Field(10, description="Seconds to reach Kafka at the start.")

    @property
    def topics(self) -> list[str]:
        outputs = [self.verdicts_topic, self.alerts_topic, self.dead_letters_topic]
        return [self.posts_topic, *outputs, self.pipelines_topic]


class ConsumerSettings(BaseModel):
    partitions: PositiveInt = Field(
        6, description="For topics that are missing and get created. It caps the workers."
    )
    session_timeout: PositiveFloat = Field(
        30, description="Seconds after which a silent worker's partitions go to the others."
    )
    drain_timeout: float = Field(
        25, ge=0, description="Seconds to finish the posts in hand after SIGTERM."
    )


class WorkerSettings(KafkaSettings, ConsumerSettings, PipelineSettings):
    pass
