"""A viral hour: reposts of archived photos, and what they do to the other posts' latency and RAM.

    python -m benchmarks.viral NEWS.jsonl EVERYDAY.jsonl [--reposts 1000]

Twenty news photos are archived. A tenth of their reposts have new words, and one in fifty has an
overlay of its own. They are scanned at full speed. As many again then come at half that pace, at
random times, with one everyday post for every twenty.
"""

import argparse
import json
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from benchmarks.release import Sample
from cutline import Cutline
from tests.support import edits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("news", type=Path)
    parser.add_argument("everyday", type=Path)
    parser.add_argument("--reposts", type=int, default=1000)
    options = parser.parse_args()
    count, chance = options.reposts, random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        news, everyday = (Sample(path, Path(name), 1) for path in (options.news, options.everyday))
        everyday.mix_in(news)
        archive, chatter = news(min(20, count // 10)), read(everyday(count // 4 + 2))
        known = read(archive)
        texts = (post["text"] for post in chatter[count // 20 :])
        posts = [repost(number, known, texts, chance) for number in range(2 * count)]
        with Cutline(archive=archive) as cutline:
            scan = partial(cutline.scan, folder="/")
            list(scan({**post, "id": f"first-{post['id']}"} for post in known))
            list(scan([repost(-50, known, texts, chance)]))
            started = time.monotonic()
            verdicts = list(scan(posts[:count]))
            pace = count / (time.monotonic() - started)
            found = sum(bool(verdict.earlier_uses) for verdict in verdicts)
            print(f"{pace:.1f} reposts a second; {found} of {count} list an earlier use")
            delays = live(scan, posts[count:], chatter[: count // 20], pace / 2, chance)
            middle, worst = np.percentile(delays, [50, 99])
            print(f"{len(delays)} other posts at half load: median {middle:.2f} s, p99 {worst:.2f}")
            family = [psutil.Process(), *psutil.Process().children()]
            for kind in ("rss", "pss"):
                sizes = np.array([getattr(each.memory_full_info(), kind) / 1e9 for each in family])
                print(f"{kind.upper()}: {sizes.sum():.2f} GB, of {sizes.round(2)}")


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def repost(number, known, texts, chance):
    original = chance.choice(known)
    post = {"id": f"repost-{number}", "text": original["text"], "images": original["images"]}
    if number % 10 == 5:
        post["text"] = next(texts)
    if number % 50 == 0:
        photo = Image.open(original["images"][0]["path"]).convert("RGB")
        post["images"] = [{"data": edits.jpeg(edits.overlay(photo, chance))}]
    return post


def live(scan, reposts, others, rate, chance):
    """The seconds from when each of the `others` was due until its verdict."""

    def delay(post, due):
        list(scan([post]))
        return time.monotonic() - due

    posts, due, delays = (
        chance.sample(reposts + others, len(reposts + others)),
        time.monotonic(),
        [],
    )
    with ThreadPoolExecutor(256) as pool:
        for post in posts:
            due += chance.expovariate(rate)
            time.sleep(max(due - time.monotonic(), 0))
            coming = pool.submit(delay, post, due)
            delays += [coming] * (post in others)
    return [each.result() for each in delays]


if __name__ == "__main__":
    main()
