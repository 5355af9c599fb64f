"""Times the moderators' and the platforms' commands, at a usual size and at ten times that.

    python -m benchmarks.queues [--usual 2000]

Each runs from its start until its work is done, on real Kafka. The alerts are those of
`benchmarks.desk`, and the firehose and the webhook are loopback servers.
"""

import argparse
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.desk import fill
from tests.support.bluesky import Jetstream
from tests.support.broker import Broker
from tests.support.cluster import Cluster, eventually
from tests.support.receivers import Webhook

CUTLINE = [sys.executable, "-m", "cutline"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--usual", type=int, default=2000, help="Alerts, and firehose events.")
    usual = parser.parse_args().usual
    with tempfile.TemporaryDirectory() as name:
        broker = Broker(Path(name)).start()
        try:
            for count in (usual, 10 * usual):
                folder = Path(name, str(count))
                folder.mkdir()
                with closing(Cluster(broker, folder)) as cluster:
                    fill(cluster, count)
                    measure(cluster, count)
        finally:
            broker.kill()


def measure(cluster, count):
    @contextmanager
    def timed(title):
        started = time.monotonic()
        yield
        print(f"{title}, {count:,}: {time.monotonic() - started:.1f} s", flush=True)

    for command in (
        ["review", "list"],
        ["review", "uphold", "p1"],
        ["review", "summary"],
        ["tail", "--all", "--no-follow"],
        ["report", "--out", cluster.folder / "report.html"],
    ):
        with timed(" ".join(command[:2])):
            result = cluster.run(*command, command=CUTLINE)
            assert result.returncode == 0, result.stderr
    with closing(Webhook()) as webhook, timed("forward webhook"):
        forwarder = cluster.start("forward", "webhook", command=CUTLINE, **webhook.environment)
        eventually(lambda: len(webhook.deliveries) >= 0.9 * count, 600)
        forwarder.kill()
    with closing(Jetstream()) as jetstream:
        cluster.start("follow", "jetstream", command=CUTLINE, **jetstream.environment)
        eventually(lambda: jetstream.clients)
        with timed("follow jetstream, once it is connected"):
            for number in range(count):
                jetstream.post(f"Post number {number}", photo=b"photo")
            eventually(lambda: cluster.count("posts") >= count, 600)


if __name__ == "__main__":
    main()
