"""From an event's bytes to its post or review, whatever the format and framing."""

import asyncio
from typing import Any

from cutline_models.errors import BadInput
from cutline_schemas.post import Post
from cutline_schemas.review import Review
from cutline_streams.backoff import patiently
from cutline_streams.formats.inputs import Input, read_post, validated
from cutline_streams.formats.platforms import NotAPost, converter
from cutline_streams.formats.schema_registry import Framing, header_frame, is_framed
from cutline_streams.formats.settings import FormatSettings


class PostFormat:
    def __init__(self, settings: FormatSettings) -> None:
        self._settings = settings
        self._convert = converter(settings)
        self._framing = Framing(settings)

    async def _decoded(self, event: Input) -> dict[str, Any]:
        limit = self._settings.max_post_bytes
        frame = header_frame(event.headers) if self._settings.schema_registry else b""
        if (frame or is_framed(event.value)) and event.source and len(event.value) <= limit:
            framed = frame + event.value, event.source.topic
            return await patiently(
                "schema_registry", lambda: asyncio.to_thread(self._framing.decode, *framed)
            )
        return event.fields(limit)

    async def review(self, event: Input) -> Review:
        return validated(Review, await self._decoded(event), "invalid_review", "post_id")

    async def fields(self, event: Input) -> dict[str, Any] | NotAPost:
        fields = await self._decoded(event)
        try:
            return self._convert(fields)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            said = (
                f"it has no {error}"
                if isinstance(error, KeyError)
                else "a field has the wrong type"
            )
            raise BadInput(
                "invalid_post", f"not in the format {self._settings.input_format}: {said}"
            ) from None

    async def read(self, event: Input) -> Post | NotAPost:
        fields = await self.fields(event)
        return read_post(fields) if isinstance(fields, dict) else fields
