"""The real worker on real Kafka, against `scan` and against a replay with other batches.

    python -m benchmarks.stream POSTS.jsonl [--posts 1000]

The first posts of the file are sent and timed. As many again are made by pairing their captions
with other photos, so that the replay covers twice the number.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from datetime import datetime
from pathlib import Path

import psutil

from tests.support.broker import Broker
from tests.support.cluster import Cluster, eventually

CUTLINE = [str(Path(sys.executable).with_name("cutline"))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--posts", type=int, default=1000)
    options = parser.parse_args()
    posts = [json.loads(line) for line in options.file.read_text().splitlines()[: options.posts]]
    for image in (image for post in posts for image in post["images"]):
        image["path"] = str(options.file.parent.resolve() / image["path"])
    with tempfile.TemporaryDirectory() as name:
        broker = Broker(Path(name)).start()
        cluster = Cluster(broker, Path(name), partitions=6)
        del cluster.environment["CUTLINE_SESSION_TIMEOUT"]
        try:
            measure(cluster, posts)
        finally:
            for process in (*cluster.processes, broker):
                process.kill()


def measure(cluster, posts):
    def run(*arguments):
        process = cluster.start(*arguments, command=CUTLINE)
        process.wait()
        lines = [json.loads(line) for line in process.log.read_text().splitlines()]
        return [line for line in lines if "event" not in line], lines[-1]

    def written(name, rows):
        (cluster.folder / name).write_text("\n".join(map(json.dumps, rows)))
        return cluster.folder / name

    def wait_for_worker():
        while cluster.committed() < cluster.count("posts"):
            assert worker.poll() is None, worker.log.read_text()
            time.sleep(10)

    worker = cluster.worker(command=CUTLINE)
    eventually(lambda: "partitions assigned" in worker.log.read_text(), 900)
    run("send", written("first.jsonl", posts))
    wait_for_worker()
    verdicts = cluster.read("verdicts")
    started = min(message.timestamp()[1] for message in cluster.messages("posts")) / 1000
    ended = max(datetime.fromisoformat(verdict["decided_at"]).timestamp() for verdict in verdicts)
    family = [psutil.Process(worker.pid), *psutil.Process(worker.pid).children()]
    memory = sum(process.memory_info().rss for process in family) / 1e9
    accused = {v["post_id"] for v in verdicts if v["verdict"] == "out_of_context"}
    print(f"worker: {len(verdicts)} verdicts, {len(verdicts) / (ended - started):.2f} a second")
    print(f"  {memory:.1f} GB; {len(accused)} accused, alerted: {accused == cluster.ids('alerts')}")

    photos = [post["images"] for post in posts[-40:]]
    more = [
        {**p, "id": f"more-{i}", "images": photos[i % len(photos)]} for i, p in enumerate(posts)
    ]
    run("send", written("more.jsonl", more))
    wait_for_worker()
    worker.terminate()
    worker.wait()

    scanned, last = run("scan", cluster.folder / "first.jsonl")
    streamed = {verdict["id"]: verdict for verdict in verdicts}
    print(f"scan: {len(scanned)} verdicts, {last['per_second']} a second")
    agreement([(streamed[verdict["id"]], verdict) for verdict in scanned])

    results, _ = run("replay", "--batch-size", 3)
    print("replay:", dict(Counter(result["status"] for result in results)))
    agreement([(result["recorded"], result["replayed"]) for result in results])


def agreement(pairs):
    flips = sum(one["verdict"] != other["verdict"] for one, other in pairs)
    gap = max(abs((one["score"] or 0.5) - (other["score"] or 0.5)) for one, other in pairs)
    print(f"  {flips} verdicts differ; the largest gap in score is {gap:.4f}", flush=True)


if __name__ == "__main__":
    main()
