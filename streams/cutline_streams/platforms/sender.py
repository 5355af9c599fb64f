"""Puts posts from a file on the topic."""

import base64
import json
from collections.abc import AsyncIterator, Iterator
from typing import Any

from cutline_models.errors import BadInput
from cutline_schemas.dead_letter import DeadLetter
from cutline_streams.fetch.fetcher import read_path
from cutline_streams.formats.direct_messages import may_be_direct
from cutline_streams.formats.inputs import Input, read_post
from cutline_streams.formats.platforms import record_key
from cutline_streams.formats.posts import PostFormat
from cutline_streams.kafka.publisher import Publisher, TooLarge
from cutline_streams.kafka.settings import TopicSettings
from cutline_streams.pipeline.load import Load
from cutline_streams.worker.delivery import Delivery


async def send(
    events: Iterator[Input], publisher: Publisher, settings: TopicSettings
) -> AsyncIterator[DeadLetter | None]:
    """For each event in order: None once the broker has it, or else its dead letter.

    A dead letter goes to its topic too, so that every line of the file is accounted for there.
    Only a direct message is left out.
    """
    posts, delivery = PostFormat(settings), Delivery(publisher, settings)

    async def one(event: Input) -> DeadLetter | None:
        key = None
        try:
            fields, value = await posts.fields(event), event.value
            if not isinstance(fields, str):
                key = record_key(fields)
            elif settings.input_format == "mapping" or may_be_direct(value):
                return None  # It would be ignored, and may be private.
            if isinstance(fields, dict):
                read_post(fields)
                if settings.input_format == "cutline":
                    value = _inlined(fields, event, settings.max_post_bytes)
            await publisher.publish(settings.posts_topic, key, value)
            return None
        except TooLarge as error:
            letter = event.dead_letter(BadInput("post_too_large", str(error), key))
        except BadInput as error:
            letter = event.dead_letter(error, key)
        await delivery.deliver(event, letter)
        return letter

    async for result in Load(limit=256).in_order(events, one):
        yield result


def _inlined(fields: dict[str, Any], event: Input, max_bytes: int) -> bytes:
    """A worker never reads a path, so the file itself travels."""
    total = len(event.value)

    def count(size: int) -> None:
        nonlocal total
        total += size * 4 // 3
        if total > max_bytes:
            hint = "give its photos by URL"
            raise BadInput("post_too_large", f"brings the post past {max_bytes:,} bytes; {hint}")

    images = fields.get("images") or []
    if not any(image.get("path") for image in images):
        return event.value
    for index, image in enumerate(images):
        try:
            if path := image.pop("path", None):
                image["data"] = base64.b64encode(read_path(path, event.folder, count)).decode()
        except BadInput as error:
            raise BadInput(error.cause, f"images[{index}] {error}") from None
    return json.dumps(fields).encode()
