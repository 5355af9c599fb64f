"""Reads Protobuf events by their schemas in the registry, with no generated code."""

import base64
import io
from importlib import import_module
from typing import Any

from confluent_kafka.schema_registry.serde import SchemaId
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

from cutline_models.errors import BadInput


class ProtobufReader:
    def __init__(self, client: Any) -> None:
        """`client` must be this reader's own: it caches a schema without regard to its format."""
        self._client = client
        self._files: dict[object, Any] = {}

    def __call__(self, value: bytes, _: object) -> Any:
        """The fields, named as in the schema. One without `optional` counts even at its default."""
        named = SchemaId("PROTOBUF")
        payload = named.from_bytes(io.BytesIO(value)).read()
        if (key := named.guid or named.id) not in self._files:
            ask = self._client.get_schema_by_guid if named.guid else self._client.get_schema
            schema = ask(str(key) if named.guid else key, fmt="serialized")
            self._files[key] = self._load(descriptor_pool.DescriptorPool(), "event", schema)
        pool, file = self._files[key]
        names, choices = [file.package] if file.package else [], file.message_type
        for index in named.message_indexes or [0]:
            names.append(choices[index].name)
            choices = choices[index].nested_type
        kind = message_factory.GetMessageClass(pool.FindMessageTypeByName(".".join(names)))
        fields = json_format.MessageToDict(
            kind.FromString(payload),
            preserving_proto_field_name=True,
            always_print_fields_with_no_presence=True,
        )
        # A number that was never set reads as zero, which is no time and no author.
        return {name: each for name, each in fields.items() if each != "0" or name == "id"}

    def _load(self, pool: Any, name: str, schema: Any) -> tuple[Any, Any]:
        file = descriptor_pb2.FileDescriptorProto.FromString(base64.b64decode(schema.schema_str))
        file.name = name
        references = {each.name: each for each in schema.references or ()}
        for needed in file.dependency:
            if found := references.get(needed):
                version = self._client.get_version(found.subject, found.version, fmt="serialized")
                self._load(pool, needed, version.schema)
            else:
                _add_well_known(pool, needed)
        pool.Add(file)
        return pool, file


def _add_well_known(pool: Any, name: str) -> None:
    stem = name.removeprefix("google/protobuf/").removesuffix(".proto")
    if not stem.isidentifier() or stem == name.removesuffix(".proto"):
        raise BadInput("invalid_json", f"its Protobuf schema imports {name}, which is no reference")
    file = import_module(f"google.protobuf.{stem}_pb2").DESCRIPTOR
    for needed in file.dependencies:
        _add_well_known(pool, needed.name)
    pool.AddSerializedFile(file.serialized_pb)
