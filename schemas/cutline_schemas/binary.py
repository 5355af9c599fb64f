"""Bytes inside JSON."""

import base64
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema

_STANDARD = str.maketrans("-_", "+/", " \t\r\n=")


def _decode(value: Any) -> Any:
    """Also from the URL-safe alphabet, without padding, over several lines, or in a data URL."""
    if not isinstance(value, str):
        return value
    digits = value.rpartition(",")[2].translate(_STANDARD)
    try:
        return base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True)
    except ValueError:
        raise ValueError("is not base64") from None


Base64 = Annotated[
    bytes,
    BeforeValidator(_decode),
    PlainSerializer(lambda data: base64.b64encode(data).decode(), str, when_used="json"),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]
