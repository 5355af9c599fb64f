"""Confluent Schema Registry framing, through confluent-kafka's serializers. Calls may block."""

import io
import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from functools import cached_property, wraps
from typing import Any
from uuid import UUID

import structlog
from confluent_kafka.serialization import MessageField, SerializationContext
from pydantic import BaseModel

from cutline_models.errors import BadInput, SetupError, Unavailable
from cutline_schemas.avro import avro_schema
from cutline_streams.formats.inputs import ID_HEADER
from cutline_streams.formats.settings import RegistrySettings

log = structlog.get_logger()

_BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}
_REQUESTS = ("get_schema", "get_schema_by_guid", "get_version", "get_latest_version")


def is_framed(value: bytes) -> bool:
    """A zero byte and the schema's id, or a one and its GUID. No JSON text starts so."""
    return len(value) >= {b"\0": 5, b"\1": 17}.get(value[:1], len(value) + 1)


def header_frame(headers: Sequence[tuple[str, Any]]) -> bytes:
    """What a header holds in place of the value's prefix, if anything."""
    return dict(headers).get(ID_HEADER) or b""


class Framing:
    def __init__(self, settings: RegistrySettings) -> None:
        self._settings = settings
        self._codecs: dict[object, Any] = {}
        self._registering = threading.Lock()

    @cached_property
    def client(self) -> Any:
        """Its requests raise `Unavailable` unless the registry itself has answered."""
        from confluent_kafka.schema_registry import SchemaRegistryClient

        config: dict[str, Any] = {
            "url": self._settings.schema_registry,
            "max.retries": 0,
            "timeout": 10,
        }
        if login := self._settings.schema_registry_login:
            config["basic.auth.user.info"] = login.get_secret_value()
        client = SchemaRegistryClient(config)
        for name in (*_REQUESTS, "register_schema_full_response", "get_subjects"):
            setattr(client, name, _guarded(client, getattr(client, name)))
        return client

    def decode(self, value: bytes, topic: str) -> dict[str, Any]:
        from confluent_kafka.schema_registry.serde import SchemaId

        if not self._settings.schema_registry:
            raise BadInput(
                "invalid_json", "the event has Schema Registry framing; set --schema-registry"
            )
        try:
            named = SchemaId("AVRO")
            named.from_bytes(io.BytesIO(value))
            if named.guid:
                schema = self.client.get_schema_by_guid(str(named.guid))
            else:
                schema = self.client.get_schema(named.id, f"{topic}-value")
            fields = self._deserializer(schema.schema_type or "AVRO")(value, _context(topic))
        except (Unavailable, BadInput):
            raise
        except Exception as error:  # The codecs raise errors of many kinds, and quote the event.
            said = getattr(error, "error_message", type(error).__name__)
            raise BadInput(
                "invalid_json", f"the framed event could not be decoded: {said}"
            ) from None
        if not isinstance(fields, dict):
            raise BadInput("invalid_post", "the framed event is not a record")
        return fields

    def encode(self, event: BaseModel, topic: str, framing: str) -> bytes:
        from confluent_kafka.schema_registry.error import SchemaRegistryError

        try:
            with self._registering:
                if topic not in self._codecs:
                    self._codecs[topic] = self._serializer(type(event), topic, framing)
            return bytes(self._codecs[topic](event.model_dump(mode="json"), _context(topic)))
        except SchemaRegistryError as error:
            raise SetupError(
                f"The Schema Registry refuses the schema for {topic}: {error}"
            ) from None
        except (TypeError, ValueError) as error:
            why = type(error).__name__  # Its message quotes the event.
            raise SetupError(f"An event does not fit the schema of {topic}: {why}") from None

    def _deserializer(self, kind: str) -> Any:
        from confluent_kafka.schema_registry.avro import AvroDeserializer
        from confluent_kafka.schema_registry.json_schema import JSONDeserializer

        from cutline_streams.formats.protobuf import ProtobufReader

        made: dict[str, Any] = {
            "AVRO": lambda: AvroDeserializer(self.client, from_dict=_as_json, conf=_BY_TOPIC),
            "JSON": lambda: JSONDeserializer(
                None, None, self.client, {**_BY_TOPIC, "validate": False}
            ),
            "PROTOBUF": lambda: ProtobufReader(Framing(self._settings).client),
        }
        if kind not in made:
            raise BadInput("invalid_json", f"the event's schema is {kind}, which is not read")
        if kind not in self._codecs:
            self._codecs[kind] = made[kind]()
        return self._codecs[kind]

    def _serializer(self, model: type[BaseModel], topic: str, framing: str) -> Any:
        from confluent_kafka.schema_registry import Schema
        from confluent_kafka.schema_registry.avro import AvroSerializer
        from confluent_kafka.schema_registry.json_schema import JSONSerializer

        if framing == "avro":
            schema = self._accepted(topic, Schema(json.dumps(avro_schema(model)), "AVRO"))
            return AvroSerializer(self.client, schema, conf=_BY_TOPIC)
        text = json.dumps(model.model_json_schema(mode="serialization"))
        schema = self._accepted(topic, Schema(text, "JSON"))
        return JSONSerializer(schema, self.client, conf={**_BY_TOPIC, "validate": False})

    def _accepted(self, topic: str, ours: Any) -> Any:
        """Our schema or, if the subject's compatibility rule refuses it, an earlier release's."""
        from confluent_kafka.schema_registry.error import SchemaRegistryError

        subject = f"{topic}-value"
        try:
            self.client.register_schema_full_response(subject, ours)
            return ours
        except SchemaRegistryError as error:
            if error.http_status_code != 409:
                raise
            latest = self.client.get_latest_version(subject).schema
            if _identity(latest) != _identity(ours):
                raise
        log.warning("the registry refuses the new schema, so its latest is used", subject=subject)
        return latest


def _identity(schema: Any) -> tuple[str, object]:
    """The schema's kind, and the name of the event that it describes."""
    kind = schema.schema_type or "AVRO"
    fields = json.loads(schema.schema_str) if kind in ("AVRO", "JSON") else None
    return kind, isinstance(fields, dict) and fields.get("name", fields.get("title"))


def _as_json(value: Any, *_: object) -> Any:
    """Avro's logical types, as JSON would have them."""
    if isinstance(value, dict):
        return {name: _as_json(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_as_json(each) for each in value]
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return str(value) if isinstance(value, UUID | date) else value


def _context(topic: str) -> SerializationContext:
    return SerializationContext(topic, MessageField.VALUE)


def _guarded(client: Any, request: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(request)
    def guarded(*arguments: Any, **options: Any) -> Any:
        with outages():
            answer = request(*arguments, **options)
        if request.__name__ in _REQUESTS:
            whole = getattr(answer, "schema", answer).schema_str
        else:
            whole = isinstance(answer, list) or getattr(answer, "schema_id", None)
        if not whole:
            client.clear_caches()
            raise Unavailable("the answer is not a Schema Registry's")
        return answer

    return guarded


@contextmanager
def outages() -> Iterator[None]:
    """Let only the registry's own refusals through. A gateway's page is an outage."""
    from confluent_kafka.schema_registry.error import SchemaRegistryError
    from httpx2 import TransportError

    try:
        yield
    except TransportError as error:
        raise Unavailable(type(error).__name__) from None
    except SchemaRegistryError as error:
        # The registry's codes begin with the status. Its 404s have five digits.
        code = str(error.error_code)
        if (len(code) == 5 and code[:3] in ("404", "409", "422")) or code in ("409", "422"):
            raise
        raise Unavailable(f"HTTP {error.http_status_code}") from None
    except (ValueError, TypeError, KeyError, AttributeError):
        raise Unavailable("the answer is not a Schema Registry's") from None
