"""The long fault run: real Kafka and real workers, with a fast stand-in for the models.

    python -m benchmarks.faults [--posts 20000] [--only faults|spike|outages|sizes]

It ends with status 1 if a post is lost or wrongly dead-lettered, if two verdicts on one post
differ in their id, or if RAM grows with the number of posts.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from confluent_kafka import Producer

from benchmarks.edges import megabytes, outages, sizes
from tests.support.broker import Broker
from tests.support.cluster import Cluster, eventually, post
from tests.support.image_host import ImageHost


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=20_000)
    parser.add_argument("--only", choices=["faults", "spike", "outages", "sizes"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        broker = Broker(Path(name)).start()
        try:
            for run in (faults, spike, outages, sizes):
                cluster = Cluster(broker, Path(name), partitions=6)
                try:
                    if options.only in (None, run.__name__):
                        run(cluster, options.posts)
                except AssertionError:
                    cluster.close()  # It prints the workers' logs.
                    raise
                finally:
                    for process in cluster.processes:
                        process.kill()
        finally:
            broker.kill()


def faults(cluster, count):
    """The input topic is compacted and written in transactions, some of them aborted."""
    cluster.create(
        "posts",
        {"cleanup.policy": "compact", "segment.ms": "200", "min.cleanable.dirty.ratio": "0"},
    )
    cluster.create_all()
    producer = Producer({**cluster.client, "transactional.id": "faults"})
    producer.init_transactions()
    poison = {count // 4: "CRASH", count // 2: "HANG", 3 * count // 4: "RAISE"}
    for start in range(0, count, 200):
        for prefix, commit in (("aborted", False), ("p", True), ("p", True)):
            producer.begin_transaction()
            for number in range(start, min(start + 200, count)):
                event = {**post(number, poison.get(number)), "id": f"{prefix}{number}"}
                producer.produce(cluster.topic("posts"), json.dumps(event), event["id"])
            producer.flush()
            producer.commit_transaction() if commit else producer.abort_transaction()
    eventually(lambda: len(cluster.messages("posts")) < 1.2 * count, 180)
    records = len(cluster.messages("posts"))
    stall = cluster.folder / "stall"

    def worker():
        return cluster.worker(
            "--model-timeout", 2, STAND_IN_SECONDS="0.008", STAND_IN_STALL=str(stall)
        )

    def restart_broker():
        cluster.broker.kill()
        cluster.broker.start()

    def stall_models():
        stall.touch()
        time.sleep(8)
        stall.unlink()

    workers = [worker() for _ in range(3)]
    steps = [
        ("kill -9", lambda: workers.pop(0).kill()),
        ("join", lambda: workers.append(worker())),
        ("SIGTERM", lambda: workers.pop(0).terminate()),
        ("join", lambda: workers.append(worker())),
        ("broker kill -9 and restart", restart_broker),
        ("stalled models", stall_models),
        ("kill -9 and join", lambda: (workers.pop(0).kill(), workers.append(worker()))),
        ("SIGTERM", lambda: workers.pop(0).terminate()),
    ]
    for number, (name, step) in enumerate(steps, 1):
        due = count * number / (len(steps) + 1)
        eventually(lambda due=due: cluster.count("verdicts") > due, 180)
        print(f"{cluster.count('verdicts'):>7,} verdicts: {name}", flush=True)
        step()
    cluster.caught_up(300)
    verdicts, dead = cluster.read("verdicts"), cluster.ids("dead_letters")
    judged = {verdict["post_id"] for verdict in verdicts}
    wanted = {f"p{number}" for number in range(count)}
    accused = {verdict["post_id"] for verdict in verdicts if verdict["verdict"] == "out_of_context"}
    wrongs = {
        "lost": len(wanted - judged - dead),
        "aborted but judged": len(judged - wanted),
        "wrongly dead-lettered": len(dead - {f"p{number}" for number in poison}),
        "alerts missing": len(accused - cluster.ids("alerts")),
        "duplicates with another id": len({verdict["id"] for verdict in verdicts}) - len(judged),
    }
    print(
        f"{count:,} posts in {records:,} records: {len(verdicts):,} verdicts, "
        f"{len(dead)} posts dead-lettered"
    )
    print(wrongs)
    if any(wrongs.values()):
        sys.exit(1)


def spike(cluster, _, rate=40, seconds=20):
    """Traffic goes from `rate` to ten times that. One post in ten is on a host that stalls."""
    up, down = ImageHost("127.0.0.2"), ImageHost("127.0.0.2")
    up.default, down.default = b"x" * 200_000, down.stall
    worker = cluster.worker(STAND_IN_SECONDS="0.008")
    eventually(lambda: "partitions assigned" in worker.log.read_text())
    producer, sent, memory, marks = Producer(cluster.client), Counter(), {}, {}

    def second(phase, posts):
        started = time.monotonic()
        for _ in range(posts):
            host = down if sent.total() % 10 == 0 else up
            event = post(sent.total(), images=[{"url": host.url(f"/{sent.total()}")}])
            producer.produce(cluster.topic("posts"), json.dumps(event), event["id"])
            sent[host] += 1
        producer.flush()
        memory[phase] = max(memory.get(phase, 0), megabytes(worker))
        time.sleep(max(0, started + 1 - time.monotonic()))

    for phase, posts in (("before", rate), ("spike", 10 * rate)):
        for _ in range(seconds):
            second(phase, posts)
    ended = time.monotonic()
    while sent[up] - cluster.count("verdicts") > rate:
        second("after", rate)
    marks["healthy posts caught up"] = time.monotonic() - ended
    down.released.set()
    cluster.caught_up(300)
    marks["all judged, once the host is back"] = time.monotonic() - ended
    print("peak MB, children included:", {phase: round(size) for phase, size in memory.items()})
    print("seconds after the spike:", {mark: round(taken) for mark, taken in marks.items()})
    judged, dead = len(cluster.ids("verdicts")), cluster.count("dead_letters")
    print(f"{judged:,} of {sent.total():,} posts judged, {dead} dead letters")
    up.close()
    down.close()
    if dead or judged < sent.total():
        sys.exit(1)


if __name__ == "__main__":
    main()
