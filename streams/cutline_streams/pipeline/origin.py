"""Where a record was first written. A redriven post keeps that place in its post's history."""

from contextlib import suppress
from datetime import datetime

from pydantic import BaseModel, ValidationError

from cutline_models.memory.history import Stamp
from cutline_schemas.binary import Base64
from cutline_schemas.verdict import Source
from cutline_streams.formats.inputs import ID_HEADER, Input, record_time_ms

HEADER = "cutline-origin"


class Origin(BaseModel):
    source: Source
    topic_id: str | None = None
    time_ms: int = 0
    schema_id: Base64 | None = None
    """From a record that names its schema in a header, without which it cannot be read."""

    @classmethod
    def of(cls, event: Input) -> "Origin | None":
        """None for an event from a file."""
        if not event.source:
            return None
        own = cls(source=event.source, topic_id=event.topic_id, time_ms=event.time_ms)
        own.schema_id = dict(event.headers).get(ID_HEADER)
        return cls.stated(event) or own

    @classmethod
    def stated(cls, event: Input) -> "Origin | None":
        """From the header that a dead letter has, and that `redrive` passes on."""
        with suppress(ValidationError, KeyError):
            return cls.model_validate_json(dict(event.headers)[HEADER] or b"")
        return None

    @property
    def header(self) -> tuple[str, bytes]:
        return HEADER, self.model_dump_json().encode()

    @property
    def headers_to_redrive(self) -> list[tuple[str, bytes]]:
        return [self.header, *([(ID_HEADER, self.schema_id)] if self.schema_id else [])]

    def stamp(self, redriven: bool) -> Stamp:
        return _stamp(self.source, self.topic_id, record_time_ms(self.time_ms), redriven)


def stamp_of(event: Input, created_at: datetime | None = None) -> Stamp:
    """A post from a file is dated by its author, and one from a topic never is."""
    if not event.source:
        return Stamp(at=created_at.timestamp() if created_at else None)
    if origin := Origin.stated(event):
        return origin.stamp(redriven=origin.source != event.source)
    return _stamp(event.source, event.topic_id, event.time_ms, redriven=False)


def _stamp(source: Source, topic_id: str | None, time_ms: int, redriven: bool) -> Stamp:
    log = log_of(source.topic, topic_id, source.partition)
    return Stamp(log, source.offset, time_ms / 1000 or None, redriven)


def log_of(topic: str, topic_id: str | None, partition: int) -> str:
    """Offsets can be compared within one log. A topic that is made again has other logs."""
    return f"{topic}/{topic_id or ''}/{partition}"
