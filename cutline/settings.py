"""Every setting, from flags or keyword arguments first and then from `CUTLINE_*` variables."""

from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from cutline_models.errors import SetupError
from cutline_models.settings import DetectorSettings
from cutline_streams.desk.settings import DeskSettings
from cutline_streams.platforms.settings import PlatformSettings
from cutline_streams.sources.settings import SourceSettings
from cutline_streams.worker.settings import WorkerSettings


class LogSettings(BaseModel):
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="Logs go to stderr."
    )
    log_format: Literal["text", "json"] = Field("text", description="json is one object a line.")


class Settings(
    BaseSettings,
    DetectorSettings,
    WorkerSettings,
    SourceSettings,
    DeskSettings,
    PlatformSettings,
    LogSettings,
):
    model_config = SettingsConfigDict(env_prefix="CUTLINE_", env_ignore_empty=True, extra="forbid")


def load_settings(**given: Any) -> Settings:
    try:
        return Settings(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        said = problem["msg"].removeprefix("Value error, ")
        for name in map(str, problem["loc"][:1]):
            said = f"{flag(name)} (CUTLINE_{name.upper()}): {said}"
        raise SetupError(said) from None


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
