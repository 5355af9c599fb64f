"""Confluent Schema Registry framing, through confluent-kafka's serializers. Calls may block."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from confluent_kafka.serialization import MessageField, SerializationContext
from pydantic import BaseModel

from cutline_models.errors import BadInput, SetupError, Unavailable
from cutline_schemas.avro import avro_schema
from cutline_streams.formats.settings import RegistrySettings

_BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}


def is_framed(value: bytes) -> bool:
    """A zero byte, then the schema's id. No JSON text starts so."""
    return value[:1] == b"\0" and len(value) >= 5


class Framing:
    def __init__(self, settings: RegistrySettings) -> None:
        self._settings = settings
        self._codecs: dict[object, Any] = {}

    @cached_property
    def client(self) -> Any:
        from confluent_kafka.schema_registry import SchemaRegistryClient

        config: dict[str, Any] = {
            "url": self._settings.schema_registry,
            "max.retries": 0,
            "timeout": 10,
        }
        if login := self._settings.schema_registry_login:
            config["basic.auth.user.info"] = login.get_secret_value()
        return SchemaRegistryClient(config)

    def decode(self, value: bytes, topic: str) -> dict[str, Any]:
        if not self._settings.schema_registry:
            raise BadInput(
                "invalid_json", "the event has Schema Registry framing; set --schema-registry"
            )
        try:
            with outages():
                kind = self.client.get_schema(int.from_bytes(value[1:5], "big")).schema_type
                fields = self._deserializer(kind or "AVRO")(value, _context(topic))
        except Unavailable:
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
            with outages():
                serializer = self._serializer(type(event), topic, framing)
                return bytes(serializer(event.model_dump(mode="json"), _context(topic)))
        except SchemaRegistryError as error:
            raise SetupError(
                f"The Schema Registry refuses the schema for {topic}: {error}"
            ) from None

    def _deserializer(self, kind: str) -> Any:
        from confluent_kafka.schema_registry.avro import AvroDeserializer
        from confluent_kafka.schema_registry.json_schema import JSONDeserializer

        if kind not in self._codecs:
            made: dict[str, Any] = {
                "AVRO": lambda: AvroDeserializer(self.client, conf=_BY_TOPIC),
                "JSON": lambda: JSONDeserializer(
                    None, None, self.client, {**_BY_TOPIC, "validate": False}
                ),
            }
            self._codecs[kind] = made[kind]()
        return self._codecs[kind]

    def _serializer(self, model: type[BaseModel], topic: str, framing: str) -> Any:
        from confluent_kafka.schema_registry.avro import AvroSerializer
        from confluent_kafka.schema_registry.json_schema import JSONSerializer

        if topic not in self._codecs:
            if framing == "avro":
                self._codecs[topic] = AvroSerializer(
                    self.client, json.dumps(avro_schema(model)), conf=_BY_TOPIC
                )
            else:
                schema = json.dumps(model.model_json_schema(mode="serialization"))
                self._codecs[topic] = JSONSerializer(
                    schema, self.client, conf={**_BY_TOPIC, "validate": False}
                )
        return self._codecs[topic]


def _context(topic: str) -> SerializationContext:
    return SerializationContext(topic, MessageField.VALUE)


@contextmanager
def outages() -> Iterator[None]:
    """Tell a registry that is down, or that refuses our login, from an event that is wrong."""
    from confluent_kafka.schema_registry.error import SchemaRegistryError
    from httpx2 import TransportError

    try:
        yield
    except TransportError as error:
        raise Unavailable(type(error).__name__) from None
    except SchemaRegistryError as error:
        # The registry's own 404 has a five-digit code. Any other is from a wrong address.
        unknown = error.http_status_code == 404 and error.error_code > 40400
        if unknown or error.http_status_code in (409, 422):
            raise
        raise Unavailable(f"HTTP {error.http_status_code}") from None
