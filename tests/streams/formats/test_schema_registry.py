"""Framed events, against a registry on the loopback.

`released_schemas.json` holds the schemas that version 0.1.0 registered.
"""

import asyncio
import base64
import json
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import jsonschema
import pytest
from confluent_kafka.schema_registry import header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf import descriptor_pb2, text_format

from cutline_models.errors import BadInput, SetupError, Unavailable
from cutline_schemas.avro import avro_schema
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.post import Post
from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Source, Verdict
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.posts import PostFormat
from cutline_streams.formats.schema_registry import Framing
from cutline_streams.formats.settings import FormatSettings
from tests.support.registry import Registry, reads

RELEASED = json.loads(Path(__file__).with_name("released_schemas.json").read_text())
KINDS = {"avro": "AVRO", "json-schema": "JSON"}
NOW = datetime(2026, 10, 29, tzinfo=UTC)
EVENTS = [
    DeadLetter(error="invalid_json", message="no", failed_at=NOW, original=b"x", post_id="p"),
    Retraction(id="r", verdict_id="v", post_id="p", case_id="c", cause="edited", retracted_at=NOW),
    Verdict(
        **dict.fromkeys(["id", "case_id", "explanation", "parser"], "x"),
        **dict.fromkeys(["reason", "basis", "score", "bias"]),
        post_id="p",
        decided_at=NOW,
        post={"text": "t", "images": [{"sha256": "0"}]},
        verdict="consistent",
        evidence=[
            {"kind": "caption", "question": "?", "answer": "no", "weight": 1, "span": (0, 1)}
            | {"image": 0}
        ],
        pipeline=dict.fromkeys("fingerprint version parser backbone answerer ranker".split(), "x")
        | {"threshold": 0.9},
        language="en",
    ),
]


@pytest.fixture
def registry():
    made = Registry()
    made.settings = FormatSettings(schema_registry=made.url)
    yield made
    made.close()


def read(registry, value, headers=()):
    event = Input(value, Source(topic="posts", partition=0, offset=0), headers=headers)
    return asyncio.run(PostFormat(registry.settings).read(event))


def released(event, framing):
    schema = RELEASED[type(event).__name__][framing]
    return {"schema": json.dumps(schema), "schemaType": KINDS[framing]}


@pytest.mark.parametrize("framing", KINDS)
@pytest.mark.parametrize("event", EVENTS, ids=lambda event: type(event).__name__)
def test_new_fields_do_not_stop_a_deployment_that_has_the_released_schemas(
    registry, event, framing
):
    registry.register("out-value", released(event, framing))
    frames = Framing(registry.settings)
    fields = frames.decode(frames.encode(event, "out", framing), "out")
    assert type(event).model_validate(fields) == event
    jsonschema.validate(fields, RELEASED[type(event).__name__]["json-schema"])


def test_the_test_registry_refuses_a_new_property_on_an_open_schema():
    new = {"schema": json.dumps(Verdict.model_json_schema()), "schemaType": "JSON"}
    assert not reads(new, released(EVENTS[-1], "json-schema"))


def test_avro_leaves_out_the_fields_that_a_subject_cannot_gain(registry, monkeypatch):
    schema = avro_schema(Retraction)
    schema["fields"] = [field for field in schema["fields"] if field["name"] != "case_id"]
    registry.register("out-value", {"schema": json.dumps(schema)})
    frames = Framing(registry.settings)
    fields = frames.decode(frames.encode(EVENTS[1], "out", "avro"), "out")
    assert (fields["post_id"], "case_id" in fields) == ("p", False)


@pytest.mark.parametrize("framing", KINDS)
def test_a_subject_that_holds_another_event_is_not_written_to(registry, framing):
    registry.register("out-value", released(EVENTS[0], framing))
    with pytest.raises(SetupError, match="refuses the schema for out"):
        Framing(registry.settings).encode(EVENTS[1], "out", framing)


@pytest.mark.parametrize(
    "answer",
    [
        (404, b"<html>Not Found</html>"),
        (404, {"message": "no Route matched with those values"}),
        (404, {"error_code": 404, "message": "HTTP 404 Not Found"}),
        (409, {"message": "conflict"}),
        (302, b""),
        (200, b"<html>Sign in</html>"),
        (200, {"status": "ok"}),
        (200, ["a"]),
        (200, b""),
    ],
    ids=range(9),
)
def test_a_gateways_page_is_an_outage_and_is_not_remembered(registry, answer):
    value = Framing(registry.settings).encode(EVENTS[0], "out", "avro")
    frames, registry.gateway = Framing(registry.settings), answer
    for call in (
        lambda: frames.decode(value, "out"),
        lambda: frames.encode(EVENTS[0], "out", "avro"),
    ):
        with pytest.raises(Unavailable):
            call()
    registry.gateway = None
    assert frames.decode(value, "out")["post_id"] == "p"
    assert frames.encode(EVENTS[0], "out", "avro") == value


@pytest.mark.parametrize("in_header", [False, True])
def test_avros_logical_types_are_read_wherever_the_schemas_id_is(registry, in_header):
    types = {
        "id": {"type": "string", "logicalType": "uuid"},
        "author_id": {"type": "bytes", "logicalType": "decimal", "precision": 20},
        "created_at": {"type": "int", "logicalType": "date"},
    }
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    conf = {"subject.name.strategy.type": "TOPIC"}
    if in_header:
        conf["schema.id.serializer"] = header_schema_id_serializer
    schema = json.dumps({"type": "record", "name": "Post", "fields": fields})
    write = AvroSerializer(Framing(registry.settings).client, schema, conf=conf)
    context, key = SerializationContext("posts", "value", []), uuid.UUID(int=7)
    record = {"id": key, "author_id": Decimal(2**60), "created_at": date(2026, 10, 29)}
    value = write(record, context)
    wanted = Post(id=str(key), author_id=str(2**60), created_at=NOW)
    assert (read(registry, value, context.headers), bool(context.headers)) == (wanted, in_header)


def protobuf(registry, subject, text, references=()):
    file = text_format.Parse(f'syntax: "proto3" {text}', descriptor_pb2.FileDescriptorProto())
    schema = base64.b64encode(file.SerializeToString()).decode()
    given = {"schema": schema, "schemaType": "PROTOBUF", "references": list(references)}
    return registry.register(subject, given)[1]["id"]


def test_protobuf_is_read_with_its_imports_and_a_false_that_is_not_on_the_wire(registry):
    protobuf(
        registry,
        "image",
        'message_type {name: "Image" field {name: "url" number: 1 type: TYPE_STRING}}',
    )
    number = protobuf(
        registry,
        "posts-value",
        """package: "feed" dependency: ["image.proto", "google/protobuf/timestamp.proto"]
        message_type {name: "Like"}
        message_type {name: "Post"
          field {name: "id" number: 1 type: TYPE_INT64}
          field {name: "images" number: 2 label: LABEL_REPEATED type_name: ".Image"}
          field {name: "created_at" number: 3 type_name: ".google.protobuf.Timestamp"}
          field {name: "public" number: 4 type: TYPE_BOOL}
          field {name: "author_id" number: 5 type: TYPE_INT64}}""",
        [{"name": "image.proto", "subject": "image", "version": 1}],
    )
    second_message, body = b"\2\2", b"\x08\x07" + b"\x12\x03\x0a\x01u" + b"\x1a\x02\x08\x3c"
    post = read(registry, b"\0" + number.to_bytes(4) + second_message + body)
    created_at = datetime(1970, 1, 1, 0, 1, tzinfo=UTC)
    assert post == Post(id="7", images=[{"url": "u"}], created_at=created_at, public=False)


def test_a_protobuf_import_that_cannot_be_found_is_named(registry):
    number = protobuf(registry, "posts-value", 'dependency: "ours/meta.proto"')
    with pytest.raises(BadInput, match=r"imports ours/meta\.proto"):
        read(registry, b"\0" + number.to_bytes(4) + b"\0\x08\x07")
