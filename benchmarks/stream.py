"""The real worker on real Kafka, with photos by URL: its pace, latency and memory.

    python -m benchmarks.stream NEWS.jsonl [--posts 300] [--soak 10000]

A backlog is judged and set beside `scan` and a replay. Then new posts come at random times, at half
the worker's pace. The soak draws its captions and photos from those, so most skip the models.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
from confluent_kafka import Producer

from benchmarks import workloads
from tests.support.broker import Broker
from tests.support.cluster import Cluster, eventually
from tests.support.image_host import ImageHost

CUTLINE = [str(Path(sys.executable).with_name("cutline"))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("news", type=Path)
    parser.add_argument("--posts", type=int, default=300)
    parser.add_argument("--soak", type=int, default=10_000)
    options = parser.parse_args()
    captions, _, photos = workloads.real(options.news, None, 2 * options.posts)
    with tempfile.TemporaryDirectory() as name:
        file = workloads.write_posts(Path(name, "posts"), captions, photos(), 640)
        posts, host = [json.loads(line) for line in file.read_text().splitlines()], ImageHost()
        for post in posts:
            host.routes[f"/{post['id']}"] = Path(post["images"][0]["path"]).read_bytes()
            post.update(id=str(post["id"]), images=[{"url": host.url(f"/{post['id']}")}])
        broker = Broker(Path(name)).start()
        cluster = Cluster(broker, Path(name), partitions=6)
        del cluster.environment["CUTLINE_SESSION_TIMEOUT"]
        cluster.environment["CUTLINE_OWN_HOSTS"] = host.address
        try:
            Run(cluster).measure(posts[: options.posts], posts[options.posts :], options.soak)
        finally:
            for process in (*cluster.processes, broker):
                process.kill()


class Run:
    def __init__(self, cluster):
        self.cluster = cluster
        self.worker = cluster.worker(command=CUTLINE)
        eventually(lambda: "partitions assigned" in self.worker.log.read_text(), 900)

    def measure(self, backlog, live, soak):
        self.cluster.produce(backlog)
        pace = len(backlog) / max(self.delays(backlog))
        print(f"worker: {pace:.2f} posts a second; {self.memory()}", flush=True)
        self.latency(live, pace / 2)
        self.soak(live, soak)
        self.load_language_model(live[0])
        self.worker.terminate()
        self.worker.wait()
        streamed = {verdict["id"]: verdict for verdict in self.cluster.read("verdicts")}
        file = self.cluster.folder / "backlog.jsonl"
        file.write_text("\n".join(map(json.dumps, backlog)))
        scanned, last = self.run("scan", file, CUTLINE_MEMORY="")
        print(f"scan: {last['per_second']} posts a second")
        agreement([(streamed[verdict["id"]], verdict) for verdict in scanned])
        results, last = self.run("replay", "--batch-size", 3, "--offsets", "0:0-149")
        print(f"replay: {last}", dict(Counter(result["status"] for result in results)))
        agreement([(result["recorded"], result["replayed"]) for result in results])

    def latency(self, posts, rate):
        producer, chance, due = Producer(self.cluster.client), random.Random(0), time.monotonic()
        for post in posts:
            due += chance.expovariate(rate)
            time.sleep(max(due - time.monotonic(), 0))
            producer.produce(self.cluster.topic("posts"), json.dumps(post), post["id"])
        producer.flush()
        middle, worst = np.percentile(self.delays(posts), [50, 99])
        print(f"at {rate:.1f} a second: median {middle:.2f} s, p99 {worst:.2f} s", flush=True)

    def soak(self, posts, count):
        """One post in fifty has a caption that is new."""
        for part in range(5 if count else 0):
            again = [
                {**post, "id": f"{part}-{n}", "text": post["text"] + f" {part}{n}" * (n % 50 == 0)}
                for n, post in enumerate(random.Random(part).choices(posts, k=count // 5))
            ]
            self.cluster.produce(again)
            pace = len(again) / max(self.delays(again))
            print(f"{len(again)} reposts more, {pace:.0f} a second: {self.memory()}", flush=True)

    def load_language_model(self, post):
        """It loads when a caption first meets a trusted one."""
        self.cluster.produce([{"post_id": post["id"], "decision": "upheld"}], topic="reviews")
        time.sleep(2)
        reworded = [{**post, "id": "reworded", "text": "Police close a road in Lyon"}]
        self.cluster.produce(reworded)
        print(
            f"the first comparison: {self.delays(reworded)[0]:.1f} s; {self.memory()}", flush=True
        )

    def delays(self, posts):
        """From each post's record to its verdict's, in seconds."""
        while self.cluster.committed() < self.cluster.count("posts"):
            assert self.worker.poll() is None, self.worker.log.read_text()
            time.sleep(5)
        sent, judged = (
            {m.key().decode(): m.timestamp()[1] / 1000 for m in self.cluster.messages(topic)}
            for topic in ("posts", "verdicts")
        )
        return [judged[post["id"]] - sent[post["id"]] for post in posts]

    def memory(self):
        family = [psutil.Process(self.worker.pid), *psutil.Process(self.worker.pid).children()]
        sizes = [process.memory_info().rss / 1e9 for process in family]
        return f"{sum(sizes):.2f} GB resident {np.round(sizes, 2)}"

    def run(self, *arguments, **environment):
        process = self.cluster.start(*arguments, command=CUTLINE, **environment)
        process.wait()
        lines = [json.loads(line) for line in process.log.read_text().splitlines()]
        paces = [line for line in lines if "per_second" in line]
        return [line for line in lines if "event" not in line], paces[-1]


def agreement(pairs):
    flips = sum(one["verdict"] != other["verdict"] for one, other in pairs)
    gap = max(abs((one["score"] or 0.5) - (other["score"] or 0.5)) for one, other in pairs)
    print(f"  {flips} verdicts differ; the largest gap in score is {gap:.4f}", flush=True)


if __name__ == "__main__":
    main()
