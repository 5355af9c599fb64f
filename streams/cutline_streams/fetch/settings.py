"""The settings for fetching and keeping photos."""

from pydantic import (
    BaseModel,
    Field,
    PositiveFloat,
    PositiveInt,
)

from cutline_streams.fields import MEGABYTE, CommaSeparated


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
    fetch_deadline: PositiveFloat | None = Field(
        None,
        description="Seconds for which a failing photo is tried again. Default: in a worker, 10 "
        "minutes, or 6 hours if its whole host is down; elsewhere 1 and 5 minutes.",
    )
    fetches_per_host: PositiveInt = Field(32, description="Downloads at once from one host.")
