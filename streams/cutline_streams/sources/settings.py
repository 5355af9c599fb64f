"""The settings for the memory's sources."""

from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    DirectoryPath,
    Field,
    FilePath,
    PositiveFloat,
    PositiveInt,
    SecretStr,
)

from cutline_streams.fields import MEGABYTE, CommaSeparated


def _header(value: SecretStr) -> SecretStr:
    name, colon, text = value.get_secret_value().partition(":")
    if not (colon and name.replace("-", "_").isidentifier() and text.isprintable()):
        raise ValueError("write it as NAME: VALUE")
    return value


class ArchiveSettings(BaseModel):
    archive: FilePath | DirectoryPath | None = Field(
        None, description="A file or folder whose captions are trusted, to remember for this run."
    )


class FactCheckerSettings(BaseModel):
    fact_checkers: CommaSeparated = Field(
        [],
        description="More sites whose fact-checks count in a source that anyone may submit to, "
        "with commas between. * is any site.",
    )


class LookupSettings(FactCheckerSettings):
    fact_check_key: SecretStr | None = Field(
        None, description="An API key that turns on Google's Fact Check image search."
    )
    fact_check_url: str = Field(
        "https://factchecktools.googleapis.com", pattern="^https?://", description="Its address."
    )
    tineye_key: SecretStr | None = Field(
        None, description="An API key that turns on TinEye, for the day a photo was first seen."
    )
    tineye_url: str = Field(
        "https://api.tineye.com", pattern="^https?://", description="Its address."
    )
    lookup_authors: PositiveInt = Field(
        3, description="How many authors must have shared a photo before it is looked up."
    )
    lookups_per_hour: PositiveInt = Field(
        60, description="The most photos looked up at each service, by all workers together."
    )


class ReadingSettings(FactCheckerSettings):
    requests_per_second: PositiveFloat = Field(
        2, description="The most requests to one host for sources. --own-hosts are not limited."
    )
    max_source_bytes: PositiveInt = Field(
        1000 * MEGABYTE, description="The largest source that is downloaded or unpacked."
    )
    max_source_pages: PositiveInt = Field(100, description="The most pages read of a paged source.")


class SourceOptions(BaseModel):
    """What differs from one source to the next."""

    source_name: str | None = Field(
        None, description="What the memory calls this source. Default: its address or path."
    )
    source_kind: Literal["news", "photos", "fact-checks", "open"] = Field(
        "news",
        description="photos: an item's own text describes its photo. fact-checks: only review "
        "markup counts. open: the same, and only from known fact-checkers.",
    )
    source_header: Annotated[SecretStr, AfterValidator(_header)] | None = Field(
        None, description="NAME: VALUE, sent to the source's own host only, as for an API key."
    )


class FollowSettings(BaseModel):
    poll_minutes: PositiveFloat = Field(15, description="Minutes between requests for one source.")
    listen: str | None = None
    """The worker's setting of that name."""


class SourceSettings(ArchiveSettings, ReadingSettings, SourceOptions, FollowSettings):
    pass
