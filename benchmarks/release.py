"""This checkout beside an earlier one, and beside plain transformers. Run it on idle cores.

    python -m benchmarks.release CHECKOUT EVERYDAY.jsonl NEWS.jsonl [--scale 1]

The memory is on, the models are warm, and no photo or caption repeats. The earlier checkout runs
on this one's libraries. It and plain transformers take about as long for any post, so they get
only the first few. At scale 1 it takes about 6 minutes on 2 cores without AVX-512.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).parents[1]
_SCANS = """
import sys
for path in sys.stdin:
    print(len(list(scan(path.strip()))), flush=True)
"""
CUTLINE = "from cutline import Cutline\nscan = Cutline().scan" + _SCANS
PLAIN = f"""
from benchmarks.baseline import Baseline
from cutline.settings import load_settings
from cutline_models.detector import Detector
scan = Baseline(Detector(load_settings())).scan{_SCANS}"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("checkout", "everyday", "news"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--scale", type=float, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        everyday, news = (
            Sample(path, Path(name), options.scale) for path in (options.everyday, options.news)
        )
        everyday.mix_in(news)
        compare(options.checkout.absolute(), everyday, news)


def compare(earlier, everyday, news):
    with closing(Scanner(HERE, CUTLINE, news)) as ours:
        ours_everyday, ours_news = pace([ours], [everyday(200)]), pace([ours], [news(24)])
        with closing(Scanner(HERE, CUTLINE, news)) as second:
            together = pace([ours, second], [news(12, after=24), news(12, after=36)])
    report("Two scans together, against one alone", together, ours_news)
    with closing(Scanner(earlier, CUTLINE, news)) as theirs:
        report("Everyday posts, against the release", ours_everyday, pace([theirs], [everyday(24)]))
        report("News headlines, against the release", ours_news, pace([theirs], [news(24)]))
    with closing(Scanner(HERE, PLAIN, news)) as plain:
        theirs = pace([plain], [everyday(8)])
    report("Everyday posts, against plain transformers", ours_everyday, theirs)
    imports = import_pace(HERE, news, 200), import_pace(earlier, news, 16)
    report("memory import, against the release", *imports)


def report(title, ours, theirs):
    print(f"{title}: {ours:.2f} and {theirs:.2f} a second, {ours / theirs:.2f}x", flush=True)


class Sample:
    """Makes files of a data set's honest posts, in one shuffled order."""

    def __init__(self, path, folder, scale):
        rows = [json.loads(line) for line in path.read_text().splitlines()]
        rows = [row for row in rows if row.get("label") != "out_of_context"]
        rows = {row["images"][0]["path"]: row for row in rows}
        rows = {row["text"]: (photo, row) for photo, row in rows.items()}
        self._posts = [
            {**row, "images": [{"path": str(path.absolute().parent / photo)}]}
            for photo, row in rows.values()
        ]
        random.Random(0).shuffle(self._posts)
        self._folder, self._scale = folder, scale

    def mix_in(self, news):
        """Make every seventh post a headline.

        The gate was fitted on the everyday posts, so it passes 4% of them, against 18% of such
        posts that it has not seen. This brings the share back to that.
        """
        for at, post in zip(range(3, len(self._posts) - 1, 7), news._posts[-2::-1], strict=False):
            self._posts[at] = post

    def __call__(self, count, after=0):
        """With a count of 0, one post that no other file has."""
        start, size = round(after * self._scale), max(round(count * self._scale), 2)
        posts = self._posts[start : start + size] if count else self._posts[-1:]
        path = Path(tempfile.mkdtemp(dir=self._folder), "posts.jsonl")
        path.write_text("".join(f"{json.dumps(post)}\n" for post in posts))
        return path


class Scanner:
    """A process that has loaded a checkout's models, and scans each file that it is given."""

    def __init__(self, checkout, program, sample):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen([sys.executable, "-c", program], **pipes, **on(checkout))
        pace([self], [sample(0)])

    def start(self, path):
        print(path, file=self._process.stdin, flush=True)

    def finish(self):
        return int(self._process.stdout.readline())

    def close(self):
        self._process.communicate()


def on(checkout):
    """Each checkout has its own way with threads, whatever this shell says."""
    folders = [str(checkout / name) for name in ("", "schemas", "models", "streams")]
    environment = {name: value for name, value in os.environ.items() if name != "OMP_WAIT_POLICY"}
    return {"cwd": checkout, "env": {**environment, "PYTHONPATH": os.pathsep.join(folders)}}


def pace(scanners, files):
    started = time.monotonic()
    for scanner, file in zip(scanners, files, strict=True):
        scanner.start(file)
    return sum(scanner.finish() for scanner in scanners) / (time.monotonic() - started)


def import_pace(checkout, sample, count):
    """Less the time that it takes to start and import one photo."""
    seconds, files = [], [sample(0), sample(count)]
    for file in files:
        command = ["-m", "cutline", "memory", "import", file, "--memory", file.parent / "memory"]
        started = time.monotonic()
        subprocess.run([sys.executable, *command], check=True, capture_output=True, **on(checkout))
        seconds.append(time.monotonic() - started)
    return (len(files[1].read_text().splitlines()) - 1) / (seconds[1] - seconds[0])


if __name__ == "__main__":
    main()
