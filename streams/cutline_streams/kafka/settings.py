"""The settings for reaching Kafka, and its topics."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    Field,
    FilePath,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    model_validator,
)

from cutline_streams.fields import CommaSeparated
from cutline_streams.formats.settings import FormatSettings, RegistrySettings

TopicName = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
Mechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"]


class SecuritySettings(BaseModel):
    tls: bool | None = Field(
        None, description="true or false. Default: true if any TLS file or SASL is set."
    )
    tls_ca: FilePath | None = Field(
        None, description="The brokers' authority. Default: the system's."
    )
    tls_cert: FilePath | None = Field(None, description="The client's certificate, for mutual TLS.")
    tls_key: FilePath | None = Field(None, description="Its key.")
    sasl_mechanism: Mechanism | None = Field(None, description="How to log in to the brokers.")
    sasl_username: str | None = Field(None, description="For OAUTHBEARER: the client's id.")
    sasl_password: SecretStr | None = Field(
        None, description="For OAUTHBEARER: the client's secret. Give it as a variable."
    )
    oauth_token_url: str | None = Field(
        None, pattern="^https?://", description="Where client credentials get a token."
    )
    oauth_scope: str | None = Field(None, description="The scope to ask for.")
    oauth_extensions: CommaSeparated = Field(
        [],
        description="SASL extensions, as NAME=VALUE with commas between. Confluent Cloud wants "
        "logicalCluster and identityPoolId.",
    )
    aws_region: str | None = Field(
        None, pattern="^[a-z0-9-]+$", description="For AWS_MSK_IAM: the cluster's region."
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        login = [self.sasl_mechanism, self.sasl_username, self.sasl_password]
        if self.sasl_mechanism == "AWS_MSK_IAM":
            if not self.aws_region or any(login[1:]):
                raise ValueError("AWS_MSK_IAM takes --aws-region, and no username or password")
        elif any(login) and not all(login):
            raise ValueError("--sasl-mechanism, --sasl-username and --sasl-password go together")
        if (self.sasl_mechanism == "OAUTHBEARER") != bool(self.oauth_token_url):
            raise ValueError("--sasl-mechanism OAUTHBEARER and --oauth-token-url go together")
        if self.oauth_extensions and not self.oauth_token_url:
            raise ValueError("--oauth-extensions needs --sasl-mechanism OAUTHBEARER")
        if not all(re.fullmatch("[A-Za-z]+=[ -~]+", each) for each in self.oauth_extensions):
            raise ValueError("--oauth-extensions takes NAME=VALUE, and a NAME has letters only")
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
    progress_topic: TopicName = Field(
        "progress", description="Keeps the cursors of follow, and what forward has sent."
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
