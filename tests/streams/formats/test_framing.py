import json

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.serialization import SerializationContext

from tests.support.cluster import eventually, post
from tests.support.registry import Registry

AVRO_POST = {
    "type": "record",
    "name": "Post",
    "fields": [
        {"name": "id", "type": "string"},
        {"name": "text", "type": "string"},
        {
            "name": "images",
            "type": {
                "type": "array",
                "items": {
                    "type": "record",
                    "name": "I",
                    "fields": [{"name": "data", "type": "string"}],
                },
            },
        },
    ],
}


@pytest.mark.parametrize("framing", ["avro", "json-schema"])
def test_framed_events_go_in_and_out_and_a_registry_outage_only_pauses(cluster, request, framing):
    registry = Registry()
    request.addfinalizer(registry.close)
    client, conf = (
        SchemaRegistryClient({"url": registry.url}),
        {"subject.name.strategy.type": "TOPIC"},
    )
    if framing == "avro":
        write, unframe = (
            AvroSerializer(client, json.dumps(AVRO_POST), conf=conf),
            AvroDeserializer(client, conf=conf),
        )
    else:
        write = JSONSerializer('{"title": "Post"}', client, conf=conf)
        unframe = JSONDeserializer(None, None, client, conf)
    context = SerializationContext(cluster.topic("posts"), "value")
    unknown = b"\0\0\0\0\x63junk"
    cluster.produce([write(post(1, "a lie"), context), write(post(2, "honest"), context), unknown])
    cluster.environment |= {
        "CUTLINE_SCHEMA_REGISTRY": registry.url,
        "CUTLINE_OUTPUT_FRAMING": framing,
    }
    registry.down = True
    worker = cluster.worker()
    eventually(lambda: "work is paused" in worker.log.read_text())
    registry.down = False
    cluster.caught_up()
    (alert,), (letter,) = (
        [unframe(m.value(), context) for m in cluster.messages(n)]
        for n in ("alerts", "dead_letters")
    )
    assert (alert["post_id"], alert["evidence"][0]["span"]) == ("p1", [0, 5])
    assert "Schema not found" in letter["message"]
    assert f"{cluster.topic('alerts')}-value" in registry.subjects
    assert [json.loads(line)["status"] for line in cluster.run("replay").stdout.splitlines()] == [
        "same"
    ] * 3
    assert json.loads(cluster.run("tail", "--no-follow", "--json").stdout)["id"] == alert["id"]
