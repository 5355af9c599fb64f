"""Reads an event's bytes as a post, or makes the dead letter that says why it cannot."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from time import time
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from cutline_models.errors import BadInput
from cutline_schemas.dead_letter import Cause, DeadLetter
from cutline_schemas.post import MAX_IMAGES, Post, encodable
from cutline_schemas.verdict import Source
from cutline_streams.fetch.wait import Wait
from cutline_streams.formats.direct_messages import may_be_direct

Event = TypeVar("Event", bound=BaseModel)

ID_HEADER = "__value_schema_id"
"""Newer producers put a schema's id in this header, and not before the value."""
_YEAR_2000_MS = 946_684_800_000
_ROUNDED = re.compile(r"(?i)\s*-?(?:\d+[.,]\d+e\+?\d+|\de\+\d+|\d{16,}[.,]0+)\s*")
_LAST_COMMA = re.compile(rb",\s*+[]}]")
_TRIMMED = ("lang", "created_at", "public", "url", "path")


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
    """The record's time on Kafka, after `record_time_ms`. It is 0 if there is none to believe."""
    headers: Sequence[tuple[str, Any]] = ()
    topic_id: str | None = None
    """Kafka's id of the topic. Offsets under two ids cannot be compared, whatever the name."""
    wait: Wait | None = field(default=None, compare=False)
    """Set by the worker, which can put the post aside while a photo's host is failing."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "time_ms", record_time_ms(self.time_ms))

    @property
    def time(self) -> float | None:
        """In seconds. None for an event from a file, or a record whose time cannot be right."""
        return self.time_ms / 1000 if self.time_ms else None

    def fields(self, max_bytes: int) -> dict[str, Any]:
        if self.problem:
            raise self.problem
        if len(self.value) > max_bytes:
            raise BadInput("post_too_large", f"the post is more than {max_bytes:,} bytes")
        try:
            fields = json.loads(self.value, strict=False)
        except (ValueError, RecursionError) as error:
            hint = ""
            if ID_HEADER in dict(self.headers):
                hint = "; it has a Schema Registry header, so set --schema-registry"
            elif _LAST_COMMA.search(self.value):
                hint = "; JSON allows no comma before a closing bracket"
            raise BadInput(
                "invalid_json", f"the post is not JSON in UTF-8: {error}{hint}"
            ) from None
        if not isinstance(fields, dict):
            raise BadInput("invalid_post", "the post is not a JSON object")
        return fields

    def dead_letter(self, error: BadInput, post_id: object = None) -> DeadLetter:
        post_id = post_id or error.post_id
        return DeadLetter(
            error=error.cause,
            message=encodable(error.message),
            post_id=encodable(str(post_id)[:2048]) if type(post_id) in (str, int) else None,
            failed_at=datetime.now(UTC),
            original=None if may_be_direct(self.value) else self.value,
            source=self.source,
            line=self.line,
        )


def record_time_ms(stamp: int | None) -> int:
    """A record's time in milliseconds, whichever unit its producer used, or else 0.

    A time is believed if it lies between the year 2000 and a day from now.

    >>> [record_time_ms(stamp) for stamp in (1_700_000_000, 1_700_000_000_000_000, -1)]
    [1700000000000, 1700000000000, 0]
    """
    if not stamp:
        return 0
    latest = 1000 * (time() + 86_400)
    readings = (stamp, stamp * 1000, stamp // 1000, stamp // 1_000_000)
    return next((ms for ms in readings if _YEAR_2000_MS <= ms <= latest), 0)


def read_post(fields: dict[str, Any]) -> Post:
    for name in ("id", "author_id"):
        if _ROUNDED.fullmatch(given := str(fields.get(name))[:100]):
            problem = f"a spreadsheet or a program rounded the {name} to {given}; keep it as text"
            raise BadInput("invalid_post", problem, fields.get("id"))
    if "id" not in fields:
        for name in ("posts", "data", "items", "results", "records", "rows"):
            if isinstance(fields.get(name), list):
                problem = f"id: Field required. If the posts are under '{name}', give that list"
                raise BadInput("invalid_post", problem)
    return validated(Post, _trimmed(fields), "invalid_post", "id")


def _trimmed(fields: Any) -> Any:
    """Without the spaces that were typed around a value. Those in an id or a text are kept."""
    if not isinstance(fields, dict):
        return fields
    loose = {n: fields[n].strip() for n in _TRIMMED if isinstance(fields.get(n), str)}
    if isinstance(images := fields.get("images"), list) and len(images) <= MAX_IMAGES:
        loose["images"] = [
            _trimmed({**each, "images": None}) if isinstance(each, dict) else each
            for each in images
        ]
    return fields | loose


def validated(model: type[Event], fields: dict[str, Any], cause: Cause, id_field: str) -> Event:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise BadInput(cause, _describe(error), fields.get(id_field)) from None


def read_label(fields: dict[str, Any], default: str | None) -> bool:
    """Whether a post is labelled as out of context."""
    stated = re.sub("[- ]", "_", str(fields.get("label") or default).strip().lower())
    if stated not in ("consistent", "out_of_context"):
        problem = "label: must be consistent or out_of_context"
        raise BadInput("invalid_post", problem, fields.get("id"))
    return stated == "out_of_context"


def _describe(error: ValidationError) -> str:
    """Each field and what is wrong with it. Values are left out, as they may hold a secret."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
        for problem in error.errors()[:5]
    )
