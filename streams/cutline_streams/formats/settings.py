"""The settings for reading events."""

from typing import Literal

from pydantic import (
    BaseModel,
    Field,
    PositiveInt,
    SecretStr,
)

from cutline_streams.fields import MEGABYTE, JsonObject


class RegistrySettings(BaseModel):
    schema_registry: str | None = Field(
        None, pattern="^https?://", description="A Confluent Schema Registry, for framed events."
    )
    schema_registry_login: SecretStr | None = Field(None, description="USER:PASSWORD for it.")


class FormatSettings(RegistrySettings):
    input_format: Literal["cutline", "jetstream", "mastodon", "mapping"] = Field(
        "cutline", description="The shape of the events that hold the posts."
    )
    field_map: JsonObject = Field(
        {}, description="For the format mapping: JSON with a JMESPath for each field of a post."
    )
    max_post_bytes: PositiveInt = Field(
        24 * MEGABYTE, description="The largest post event, inline photos included."
    )
