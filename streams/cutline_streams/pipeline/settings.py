"""The settings for micro-batches and the photo memory."""

import platformdirs
from pydantic import (
    BaseModel,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
)

from cutline_streams.fetch.settings import FetchSettings
from cutline_streams.fields import CommaSeparated
from cutline_streams.formats.settings import FormatSettings


class BatchSettings(BaseModel):
    batch_size: PositiveInt | None = Field(
        None, description="The most posts in a micro-batch. Default: 8, or 128 on a GPU."
    )
    batch_wait: float = Field(
        0.02, ge=0, description="Seconds that a post waits for its micro-batch to fill."
    )
    prepare_processes: PositiveInt | None = Field(
        None,
        description="Processes that decode and parse. Half as many look photos up in a worker's "
        "memory. Default: one for every 8 cores (3 for an import), or with a GPU two thirds of all "
        "cores but 4.",
    )
    model_timeout: PositiveFloat = Field(
        120, description="Seconds after which a batch counts as hung."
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


class TrustSettings(BaseModel):
    trusted_authors: CommaSeparated = Field(
        [],
        description="The ids of authors whose public posts count as archive, with commas between. "
        "A worker that starts without one takes its trust back.",
    )


class PipelineSettings(FetchSettings, BatchSettings, FormatSettings, MemorySettings, TrustSettings):
    pass


class LateSettings(BaseModel):
    rejudge_days: float = Field(
        7,
        ge=0,
        description="Days for which a post is judged again when evidence on its photo comes.",
    )
    rejudge_rate: PositiveFloat = Field(
        5, description="The most posts that a worker judges again in a second."
    )
