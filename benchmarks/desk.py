"""What the desk costs with a long queue: its start, its RAM, and each kind of page.

    python -m benchmarks.desk 100000

The alerts are synthetic, about 2 KB each, with an earlier use and six items of evidence. One in
ten belongs to one viral case, and each of the others is a case of its own. They are on real Kafka,
and the desk checks them against an empty photo memory.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from pathlib import Path

import psutil
from confluent_kafka import Producer

from cutline_models.memory.opening import admit, connect
from tests.streams.desk.conftest import call, start_desk
from tests.streams.desk.events import alert, claim, digest, use
from tests.support.broker import Broker
from tests.support.cluster import Cluster

TOKEN = "the benchmark's token"
VIRAL = digest("viral")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("alerts", type=int)
    count = parser.parse_args().alerts
    with tempfile.TemporaryDirectory() as name:
        broker = Broker(Path(name)).start()
        cluster = Cluster(broker, Path(name), partitions=6)
        try:
            fill(cluster, count)
            measure(cluster)
        finally:
            cluster.close()
            broker.kill()


def fill(cluster, count):
    database = connect(cluster.environment["CUTLINE_MEMORY"])
    with database.transaction():
        admit(database, True)
    database.close()
    cluster.create_all()
    chance, producer = random.Random(0), Producer(cluster.client)
    words = ["".join(chance.choices("abcdeéfghiklmnoprstu", k=6)) for _ in range(5000)]
    evidence = [claim("earlier_use", marks=[(7, 20)]), *(claim(span=(0, 6)) for _ in range(5))]
    photos = {"images": [{"url": "https://cdn.example/1.jpg", "sha256": "0" * 64}]}
    event = alert("p", "", post=photos, evidence=evidence, earlier_uses=[use()])
    for number in range(count):
        event.id, event.post_id, event.priority = digest(number), f"p{number}", chance.random()
        event.case_id = event.id if number % 10 else VIRAL
        event.post.text, quoted = (" ".join(chance.choices(words, k=20)) for _ in range(2))
        event.earlier_uses[0].text, event.explanation = quoted, f"It was published as “{quoted}”."
        producer.produce(cluster.topic("alerts"), event.model_dump_json(), event.post_id)
        if number % 5000 == 0:
            producer.flush()
    producer.flush()


def measure(cluster):
    started = time.monotonic()
    url = start_desk(cluster, CUTLINE_DESK_TOKEN=TOKEN)
    desk = psutil.Process(cluster.processes[0].pid)

    def cpu():
        return sum(desk.cpu_times()[:2])

    def ask(path, body):
        status, text = call(f"{url}api/{path}", body, Authorization=f"Bearer {TOKEN}")
        assert status == 200, text
        return json.loads(text)

    def timed(title, path, bodies):
        before, walls = cpu(), []
        for body in bodies:
            began = time.monotonic()
            ask(path, body)
            walls.append(1000 * (time.monotonic() - began))
        print(
            f"{title}: {1000 * (cpu() - before) / len(walls):.0f} ms of CPU; "
            f"median {statistics.median(walls):.0f} ms, slowest {max(walls):.0f} ms"
        )

    print(f"Start: {cpu():.0f} s of CPU, {time.monotonic() - started:.0f} s")
    first = ask("cases", {})
    stamps = {row["id"]: row["stamp"] for row in first["rows"]}
    plain = [case_id for case_id in stamps if case_id != VIRAL][:20]
    print(f"{first['total']:,} cases, {desk.memory_info().rss / 1e6:.0f} MB")
    timed("The queue, while alerts are checked for erasures", "cases", [{}] * 5)
    before = 0
    while cpu() - before > 0.25:
        before = cpu()
        time.sleep(5)
    print(f"All are checked after {cpu():.0f} s of CPU")
    timed("The queue", "cases", [{}] * 20)
    timed("Its next page", "cases", [{"listed": list(stamps)}] * 20)
    timed("A search", "cases", [{"query": {"search": "ab ké"}}] * 20)
    timed("A case", "case", [{"case_id": case_id} for case_id in plain])
    timed("The viral case", "case", [{"case_id": VIRAL}] * 20)
    timed("A pulse", "pulse", [{"browser": "b", "since": first["clock"], "stamps": stamps}] * 20)
    decided = {"decision": "upheld", "seen": 0, "name": "Ana"}
    timed("A decision", "review", [decided | {"case_id": case_id} for case_id in plain])
    timed("The summary", "summary", [{}] * 20)


if __name__ == "__main__":
    main()
