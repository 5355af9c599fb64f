"""From an event's bytes to a post, or to the dead letter that says why not."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cutline_models.errors import BadInput
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.post import Post, encodable
from cutline_schemas.verdict import Source


@dataclass(frozen=True)
class Input:
    """One event, and where it came from."""

    value: bytes
    source: Source | None = None
    line: int | None = None
    folder: Path | None = None
    """For an event from a file: what its photos' paths are relative to."""
    problem: BadInput | None = None
    """Set if it is known already that the event cannot be read."""
    time_ms: int = 0
    """The record's time on Kafka."""
    headers: Sequence[tuple[str, Any]] = ()

    def fields(self, max_bytes: int) -> dict[str, Any]:
        if self.problem:
            raise self.problem
        if len(self.value) > max_bytes:
            raise BadInput("post_too_large", f"the post is more than {max_bytes:,} bytes")
        try:
            fields = json.loads(self.value, strict=False)
        except (ValueError, RecursionError) as error:
            raise BadInput("invalid_json", f"the post is not JSON in UTF-8: {error}") from None
        if not isinstance(fields, dict):
            raise BadInput("invalid_post", "the post is not a JSON object")
        return fields

    def dead_letter(self, error: BadInput) -> DeadLetter:
        post_id = error.post_id
        return DeadLetter(
            error=error.cause,
            message=encodable(error.message),
            post_id=encodable(str(post_id)[:2048]) if type(post_id) in (str, int) else None,
            failed_at=datetime.now(UTC),
            original=self.value,
            source=self.source,
            line=self.line,
        )


def read_post(fields: dict[str, Any]) -> Post:
    try:
        return Post.model_validate(fields)
    except ValidationError as error:
        raise BadInput("invalid_post", _describe(error), fields.get("id")) from None


def _describe(error: ValidationError) -> str:
    """Each field and what is wrong with it. Values are left out, as they may hold a secret."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
        for problem in error.errors()[:5]
    )
