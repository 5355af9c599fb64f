"""The settings of this package. Each becomes a flag and a `CUTLINE_*` variable."""

import json
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    FilePath,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    model_validator,
)
from pydantic_settings import NoDecode

from cutline_schemas.times import parse_time

MEGABYTE = 1_000_000


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _json(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def _start(value: str) -> str:
    return value if value in ("earliest", "latest") else parse_time(value).isoformat()


CommaSeparated = Annotated[list[str], NoDecode, BeforeValidator(_split)]
TopicName = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,249}$")]


class StoreSettings(BaseModel):
    photo_store: str | None = Field(
        None, description="A folder or s3://BUCKET/PREFIX that keeps each photo, for audits."
    )


class FetchSettings(StoreSettings):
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


class BatchSettings(BaseModel):
    batch_size: PositiveInt | None = Field(
        None, description="The most posts in a micro-batch. Default: 8, or 128 on a GPU."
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


class RegistrySettings(BaseModel):
    schema_registry: str | None = Field(
        None, pattern="^https?://", description="A Confluent Schema Registry, for framed events."
    )
    schema_registry_login: SecretStr | None = Field(None, description="USER:PASSWORD for it.")


class FormatSettings(RegistrySettings):
    input_format: Literal["cutline", "jetstream", "mastodon", "mapping"] = Field(
        "cutline", description="The shape of the events that hold the posts."
    )
    field_map: Annotated[dict[str, str], NoDecode, BeforeValidator(_json)] = Field(
        {}, description="For the format mapping: JSON with a JMESPath for each field of a post."
    )
    max_post_bytes: PositiveInt = Field(
        24 * MEGABYTE, description="The largest post event, inline photos included."
    )


class MemorySettings(BaseModel):
    memory: SecretStr | None = Field(
        None,
        description="The photo memory: a folder or a postgresql:// URL. `scan` and `check` read it "
        "only if it is given, and never write to it. Default: the user's data folder.",
    )

    @property
    def memory_location(self) -> str:
        default = platformdirs.user_data_path("cutline") / "memory"
        return self.memory.get_secret_value() if self.memory else str(default)


class ArchiveSettings(BaseModel):
    archive: FilePath | None = Field(
        None, description="A file of posts whose captions are trusted, to remember for this run."
    )


class PipelineSettings(FetchSettings, BatchSettings, FormatSettings, MemorySettings):
    pass


class SecuritySettings(BaseModel):
    tls: bool | None = Field(
        None, description="true or false. Default: true if any TLS file or SASL is set."
    )
    tls_ca: FilePath | None = Field(
        None, description="The brokers' authority. Default: the system's."
    )
    tls_cert: FilePath | None = Field(None, description="The client's certificate, for mutual TLS.")
    tls_key: FilePath | None = Field(None, description="Its key.")
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] | None = (
        Field(None, description="How to log in to the brokers.")
    )
    sasl_username: str | None = Field(None, description="For OAUTHBEARER: the client's id.")
    sasl_password: SecretStr | None = Field(
        None, description="For OAUTHBEARER: the client's secret. Give it as a variable."
    )
    oauth_token_url: str | None = Field(
        None, pattern="^https?://", description="Where client credentials get a token."
    )
    oauth_scope: str | None = Field(None, description="The scope to ask for.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        login = [self.sasl_mechanism, self.sasl_username, self.sasl_password]
        if any(login) and not all(login):
            raise ValueError("--sasl-mechanism, --sasl-username and --sasl-password go together")
        if (self.sasl_mechanism == "OAUTHBEARER") != bool(self.oauth_token_url):
            raise ValueError("--sasl-mechanism OAUTHBEARER and --oauth-token-url go together")
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("--tls-cert and --tls-key go together")
        if self.tls is False and (self.tls_ca or self.tls_cert):
            raise ValueError("The TLS files have no effect with --tls false")
        return self


class KafkaSettings(RegistrySettings, SecuritySettings):
    brokers: CommaSeparated = Field(
        ["127.0.0.1:9092"], min_length=1, description="Kafka's HOST:PORT, with commas between."
    )
    posts_topic: TopicName = Field("posts", description="Where posts are read.")
    verdicts_topic: TopicName = Field("verdicts", description="Gets every verdict.")
    alerts_topic: TopicName = Field("alerts", description="Gets the verdicts that accuse.")
    dead_letters_topic: TopicName = Field("dead-letters", description="Gets what was not judged.")
    reviews_topic: TopicName = Field("reviews", description="Where moderators' decisions are read.")
    retractions_topic: TopicName = Field(
        "retractions", description="Gets the alerts that no longer stand."
    )
    pipelines_topic: TopicName = Field(
        "pipelines", description="Keeps each pipeline that has run, by fingerprint."
    )
    osprey_topic: TopicName | None = Field(None, description="Gets each alert as an Osprey action.")
    dsa_topic: TopicName | None = Field(
        None, description="Gets each alert's facts for a DSA statement of reasons."
    )
    output_framing: Literal["none", "json-schema", "avro"] = Field(
        "none",
        description="Schema Registry framing for verdicts, alerts, retractions and dead letters.",
    )
    group: str = Field("cutline", min_length=1, description="The workers' consumer group.")
    shadow: bool = Field(
        False,
        description="Publish no alerts, and add .shadow to the names of the group, the verdicts "
        "topic and the dead letters topic.",
    )
    connect_timeout: PositiveFloat = Field(10, description="Seconds to reach Kafka at the start.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in ("group", "verdicts_topic", "dead_letters_topic") if self.shadow else ():
            setattr(self, name, getattr(self, name).removesuffix(".shadow") + ".shadow")
        if len(set(self.topics)) < len(self.topics):
            raise ValueError(f"Each topic needs a name of its own: {', '.join(self.topics)}")
        if self.output_framing != "none" and not self.schema_registry:
            raise ValueError("--output-framing needs --schema-registry")
        return self

    @property
    def topics(self) -> list[str]:
        """Those that a worker uses: the posts topic first."""
        always = [self.posts_topic, self.verdicts_topic, self.dead_letters_topic]
        live = [self.alerts_topic, self.reviews_topic, self.retractions_topic]
        live += filter(None, [self.osprey_topic, self.dsa_topic])
        return [*always, self.pipelines_topic, *([] if self.shadow else live)]

    @property
    def findings_topic(self) -> str:
        """Where a person looks for accusations."""
        return self.verdicts_topic if self.shadow else self.alerts_topic


class TopicSettings(KafkaSettings, FormatSettings):
    partitions: PositiveInt = Field(
        6, description="For topics that are missing and get created. It caps the workers."
    )
    replication: PositiveInt | None = Field(
        None, description="For new topics. Default: the broker's."
    )
    retention_days: PositiveFloat | None = Field(
        None, description="For new topics. Default: the broker's."
    )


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


class WorkerSettings(ServiceSettings, TopicSettings, PipelineSettings):
    pass
