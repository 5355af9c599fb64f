"""Has an earlier release write the files in this folder, from inputs of our own.

    mkdir /tmp/old && git archive ed3677d | tar -x -C /tmp/old
    export PYTHONPATH=/tmp/old:/tmp/old/schemas:/tmp/old/models:/tmp/old/streams
    python tests/released/write.py

The worker, Kafka and the stores are real. The models are that release's stand-ins.
"""

import base64
import gzip
import io
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).parent
TOPICS = ["posts", "verdicts", "alerts", "dead_letters", "retractions", "pipelines"]


def drawn(seed):
    """A cloudy picture that is no one's photo."""
    tones = np.random.default_rng(seed).integers(0, 256, (15, 20), np.uint8)
    file = io.BytesIO()
    Image.fromarray(tones).resize((160, 120), Image.Resampling.BICUBIC).save(
        file, "JPEG", quality=50
    )
    return [{"data": base64.b64encode(file.getvalue()).decode()}]


def showing(post_id, text, seed, **fields):
    return {"id": post_id, "text": text, "images": drawn(seed), **fields}


def fill(cluster):
    from tests.support.cluster import eventually

    def settle(*events, **record):
        cluster.produce(events, partition=0, **record)
        cluster.caught_up(600)

    entries = [
        showing(f"w{n}", f"honest wire {n}", 1, created_at=f"201{n}-01-01") for n in range(9)
    ]
    entries += [showing("check", "honest hoax", 2, label="out_of_context")]
    archive = cluster.folder / "archive.jsonl"
    archive.write_text("\n".join(map(json.dumps, entries)))
    cluster.run("memory", "import", archive)
    worker = cluster.worker()
    settle(
        showing("caught", "honest elsewhere", 1),
        showing("overturned", "a lie", 3),
        showing("upheld", "honest but false", 4),
        showing("edited", "lie at first", 5),
        showing("edited", "honest at last", 5),
        showing("bare", "honest with a photo", 6),
        {"id": "bare", "text": "honest with none"},
        showing("private", "honest secret", 7, public=False),
        showing("deleted", "lie to regret", 8),
        {"id": "deleted", "deleted": True},
        showing("theirs", "honest of u", 9, author_id="u"),
        {"id": "unreadable", "images": 3},
    )
    settle(showing("seconds", "honest, in seconds", 10), timestamp=int(time.time()))
    for post_id in ("overturned", "upheld"):
        cluster.produce([{"post_id": post_id, "decision": post_id}], topic="reviews", partition=0)
    eventually(lambda: cluster.count("retractions") == 3, 600)
    time.sleep(3)
    worker.terminate()
    worker.wait()
    cluster.run("memory", "forget", "--author", "u")


def save(name, data):
    (HERE / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))


def main():
    from tests.support.broker import Broker
    from tests.support.cluster import Cluster
    from tests.support.postgres import Postgres

    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
        folder, url = Path(scratch), postgres.database()
        broker = Broker(folder).start()
        try:
            for location in (url, str(folder / "memory")):
                cluster = Cluster(broker, folder, partitions=1)
                cluster.environment |= {
                    "CUTLINE_MEMORY": location,
                    "CUTLINE_SESSION_TIMEOUT": "60",
                    "PYTHONPATH": os.environ["PYTHONPATH"],
                }
                fill(cluster)
            save("memory.sqlite", (folder / "memory/memory.sqlite").read_bytes())
            dump = [postgres.programs / "bin/pg_dump", "--no-owner", "--inserts", url]
            save("memory.sql", subprocess.run(dump, check=True, capture_output=True).stdout)
            cluster.run("replay", "--out", folder / "audit.jsonl")
            events = {
                name: [[m.timestamp()[1], m.value().decode()] for m in cluster.messages(name)]
                for name in TOPICS
            }
            events["replay"] = (folder / "audit.jsonl").read_text()
            events["plan"] = (folder / "audit.jsonl.plan").read_text()
            save(
                "events.json", json.dumps(events).replace(cluster.topic("posts"), "POSTS").encode()
            )
        finally:
            cluster.close()
            broker.kill()


if __name__ == "__main__":
    main()
