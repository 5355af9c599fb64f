"""The settings for the memory's sources."""

from pydantic import (
    BaseModel,
    Field,
    FilePath,
)


class ArchiveSettings(BaseModel):
    archive: FilePath | None = Field(
        None, description="A file of posts whose captions are trusted, to remember for this run."
    )


class LookupSettings(BaseModel):
    pass


class SourceSettings(ArchiveSettings):
    pass
