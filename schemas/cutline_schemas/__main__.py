"""Write the events' JSON Schema files: `python -m cutline_schemas FOLDER`."""

import json
import sys
from pathlib import Path

from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.pipeline_record import PipelineRecord
from cutline_schemas.post import Post
from cutline_schemas.replay_result import ReplayResult
from cutline_schemas.verdict import Verdict


def write_schemas(folder: Path) -> None:
    schemas = {
        "post": Post.model_json_schema(),
        "verdict": Verdict.model_json_schema(mode="serialization"),
        "dead-letter": DeadLetter.model_json_schema(mode="serialization"),
        "replay-result": ReplayResult.model_json_schema(mode="serialization"),
        "pipeline": PipelineRecord.model_json_schema(mode="serialization"),
    }
    for name, schema in schemas.items():
        document = {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
        (folder / f"{name}.schema.json").write_text(json.dumps(document, indent=2) + "\n")


if __name__ == "__main__":
    write_schemas(Path(sys.argv[1]))
