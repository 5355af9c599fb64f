"""Types of field that the settings of several folders share."""

import json
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
)
from pydantic_settings import NoDecode

MEGABYTE = 1_000_000


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _json(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


CommaSeparated = Annotated[list[str], NoDecode, BeforeValidator(_split)]
JsonObject = Annotated[dict[str, str], NoDecode, BeforeValidator(_json)]
