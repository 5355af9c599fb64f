"""Write the events' JSON Schemas and the AsyncAPI document: `python -m cutline_schemas FOLDER`."""

import json
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.moderation import DsaFacts, OspreyAction, OspreyRetraction
from cutline_schemas.pipeline_record import PipelineRecord
from cutline_schemas.post import Post
from cutline_schemas.replay_result import ReplayResult
from cutline_schemas.review import Retraction, Review
from cutline_schemas.verdict import Verdict

_EVENTS: dict[str, type[BaseModel]] = {
    "post": Post,
    "verdict": Verdict,
    "dead-letter": DeadLetter,
    "review": Review,
    "retraction": Retraction,
    "pipeline": PipelineRecord,
    "osprey-action": OspreyAction,
    "osprey-retraction": OspreyRetraction,
    "dsa-facts": DsaFacts,
    "replay-result": ReplayResult,
}
_CHANNELS = {
    "posts": ("post", "The posts to judge. A null value deletes the post that its key names."),
    "verdicts": ("verdict", "One for each post that could be read, keyed by the post's id."),
    "alerts": ("verdict", "The verdicts that are out_of_context, keyed by the post's id."),
    "dead-letters": ("dead-letter", "Input that got no verdict, keyed by the post's id if known."),
    "reviews": ("review", "Moderators' decisions."),
    "retractions": ("retraction", "Alerts that no longer stand, keyed by the post's id."),
    "pipelines": ("pipeline", "Each pipeline that has run, keyed by its fingerprint. Compacted."),
    "osprey": ("osprey-action", "Only with --osprey-topic. It also gets each osprey-retraction."),
    "dsa": ("dsa-facts", "Only with --dsa-topic, which names it."),
}


def write_schemas(folder: Path) -> None:
    documents = {"asyncapi.json": _asyncapi()}
    for name, model in _EVENTS.items():
        schema = model.model_json_schema(
            mode="validation" if model in (Post, Review) else "serialization"
        )
        dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
        documents[f"{name}.schema.json"] = {**dialect, **schema}
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document, indent=2) + "\n")


def _asyncapi() -> dict[str, Any]:
    channels, operations = {}, {}
    for topic, (event, description) in _CHANNELS.items():
        message = {"payload": {"$ref": f"{event}.schema.json"}}
        channels[topic] = {
            "address": topic,
            "description": description,
            "messages": {event: message},
        }
        action = "receive" if topic in ("posts", "reviews") else "send"
        operations[f"{action}-{topic}"] = {
            "action": action,
            "channel": {"$ref": f"#/channels/{topic}"},
        }
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Cutline", "version": version("cutline")},
        "defaultContentType": "application/json",
        "servers": {"local": {"host": "127.0.0.1:9092", "protocol": "kafka"}},
        "channels": channels,
        "operations": operations,
    }


if __name__ == "__main__":
    write_schemas(Path(sys.argv[1]))
