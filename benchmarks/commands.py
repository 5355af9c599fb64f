"""Times the other commands from start to exit, at a usual size and at ten times that.

    python -m benchmarks.commands TRAIN.jsonl

`train` and `evaluate` are timed with their embeddings on disk, so run `train` once before. Where
the models would hide all else, the tests' fast stand-ins take their place.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from benchmarks.stream import CUTLINE
from cutline import Cutline
from tests.support import stand_in
from tests.support.broker import Broker
from tests.support.cluster import Cluster


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data.absolute()
    rows = [json.loads(line) for line in data.read_text().splitlines()]
    for image in (image for row in rows for image in row["images"]):
        image["path"] = str(data.parent / image["path"])
    with tempfile.TemporaryDirectory() as name:
        broker = Broker(Path(name)).start()
        try:
            for scale in (1, 10):
                folder = Path(name, str(scale))
                folder.mkdir()
                measure(Cluster(broker, folder), rows, scale)
        finally:
            broker.kill()


def measure(cluster, rows, scale):
    def file(name, posts):
        (cluster.folder / name).write_text("\n".join(map(json.dumps, posts)))
        return cluster.folder / name

    def timed(title, *arguments, command=CUTLINE):
        started = time.monotonic()
        result = cluster.run(*arguments, command=command)
        assert result.returncode == 0, result.stderr
        print(f"{title}: {time.monotonic() - started:.1f} s", flush=True)
        return result.stdout

    timed("check", "check", rows[0]["images"][0]["path"], rows[0]["text"])
    count, out = 800 * scale, cluster.folder / "out"
    posts = file("posts.jsonl", rows[:count])
    timed(f"train on {count}", "train", posts, "--out", out, "--false-alarm-rate", 0.05)
    timed(f"evaluate {count}", "evaluate", posts)
    honest = [row for row in rows if row["label"] == "consistent"][: 20 * scale]
    timed(f"memory import {len(honest)}", "memory", "import", file("archive.jsonl", honest))
    timed("  again", "memory", "import", cluster.folder / "archive.jsonl")
    timed(f"send {count}", "send", posts)
    cluster.environment["CUTLINE_MEMORY"] += "-stand-in"
    started, worker = time.monotonic(), cluster.worker()
    cluster.caught_up(300)
    print(f"worker with stand-ins, {count}: {time.monotonic() - started:.1f} s")
    worker.terminate()
    worker.wait()
    out.write_text(timed(f"replay with stand-ins, {count}", "replay", command=stand_in.COMMAND))
    timed(f"report on {count}", "report", out, "--out", cluster.folder / "report.html")
    with Cutline() as cutline:
        started = time.monotonic()
        list(cutline.scan({"id": n, "text": row["text"]} for n, row in enumerate(rows[:count])))
        print(f"Cutline.scan, {count} posts with no photo: {time.monotonic() - started:.1f} s")
        started = time.monotonic()
        for row in honest[:10]:
            cutline.check(row["images"][0]["path"], row["text"])
        print(f"Cutline.check: {(time.monotonic() - started) / 10:.2f} s each")


if __name__ == "__main__":
    main()
