"""Avro schemas for the events, derived from their JSON Schemas."""

from typing import Any

from pydantic import BaseModel

_PRIMITIVES = {"integer": "long", "number": "double"}


def avro_schema(model: type[BaseModel]) -> Any:
    """Times and enumerations are strings, as in JSON, so that a new value breaks no reader."""
    schema = model.model_json_schema(mode="serialization")
    return {**_convert(schema, dict(schema.get("$defs", {}))), "namespace": "cutline"}


def _convert(schema: dict[str, Any], undefined: dict[str, Any]) -> Any:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return _convert(undefined.pop(name), undefined) if name in undefined else name
    if "anyOf" in schema:
        choices: list[Any] = []
        for choice in (_convert(each, undefined) for each in schema["anyOf"]):
            if choice not in choices:
                choices.insert(0 if choice == "null" else len(choices), choice)
        return choices if len(choices) > 1 else choices[0]
    if schema["type"] == "array":
        items = schema.get("items") or schema["prefixItems"][0]
        return {"type": "array", "items": _convert(items, undefined)}
    if schema["type"] == "object":
        fields = [_field(name, each, undefined) for name, each in schema["properties"].items()]
        return {"type": "record", "name": schema["title"], "fields": fields}
    return _PRIMITIVES.get(schema["type"], schema["type"])


def _field(name: str, schema: dict[str, Any], undefined: dict[str, Any]) -> dict[str, Any]:
    default = {"default": schema["default"]} if "default" in schema else {}
    return {"name": name, "type": _convert(schema, undefined), **default}
