"""The CPU time that each process spends on a post, with a device that costs nothing.

    python -m benchmarks.host [--photos 1000000] [--posts 2000] [--prepare-processes 2]

Decoding, parsing and the models are stand-ins that return messages of the real sizes. The runner,
the embedded memory, its search and the decision are real, and there is no Kafka. No sketch has
corner points, so verifying one is nearly free. Each post has a new photo, and one in five has a
caption to check. The main process is the one that cannot be multiplied. With
--prepare-processes 1 it also does the look-ups.
"""

import argparse
import asyncio
import base64
import json
import os
import tempfile
from pathlib import Path

import numpy as np
import psutil

from benchmarks import lookup
from cutline.settings import load_settings
from cutline_models.claims.claim import Caption, Passage
from cutline_models.copies.messages import Sketch
from cutline_models.messages import Answers, Prepared
from cutline_models.perceive import Perceiver
from cutline_models.pixels.regions import REGIONS
from cutline_models.runtime.hardware import DeviceInfo
from cutline_streams.formats.inputs import Input
from cutline_streams.pipeline.runner import Runner
from tests.support.stand_in import StandIn

FILE_BYTES, SIDE, WIDTH = 60_000, 256, 1024


class Free(StandIn):
    def preparer(self):
        return prepare

    def perceiver(self):
        return Perceiver(encode, find, lambda: DeviceInfo("free", False))


def prepare(uploads):
    def prepared(text):
        passages = (Passage(text, (0, len(text))),) * text.startswith("News")
        pixels = {SIDE: np.zeros((SIDE, SIDE, 3), np.uint8)} if passages else {}
        sketch = Sketch(*map(os.urandom, (32, lookup.JPEG_BYTES + lookup.POINTS_BYTES, 0)))
        return Prepared(Caption(True, passages), {0: pixels}, {0: [sketch]})

    return [prepared(upload.text) for upload in uploads]


def encode(batch):
    photos = np.zeros((1, len(REGIONS), WIDTH), np.float16)
    texts = np.zeros((1, WIDTH), np.float16)
    return [Answers(post.caption, [0], photos, texts, texts[:0]) for post in batch]


def find(jpegs):
    vectors = np.random.default_rng().standard_normal((len(jpegs), lookup.WIDTH))
    return list(lookup.unit(vectors).astype(np.float16))


def events(start, count):
    """The photo is inline, which costs the main process about what a download does."""
    data = base64.b64encode(os.urandom(FILE_BYTES)).decode()
    for number in range(start, start + count):
        text = f"{'Chatter' if number % 5 else 'News'} of the day, number {number}"
        post = {"id": number, "text": text, "images": [{"data": f"{number:08}{data}"}]}
        yield Input(json.dumps(post).encode(), folder=Path())


async def measure(settings, count):
    async with Runner(Free(settings), settings, mode="live") as runner:
        runner.load.limit = 6 * settings.batch_size
        family = [psutil.Process(), *psutil.Process().children()]
        for batch in (list(events(0, 64)), list(events(64, count))):
            before = np.array([sum(process.cpu_times()[:2]) for process in family])
            async for verdict in runner.load.in_order(iter(batch), runner.judge):
                assert verdict.pipeline
            spent = np.array([sum(process.cpu_times()[:2]) for process in family]) - before
        own, *children = (1000 * spent / count).round(2).tolist()
        print(f"ms a post: {own} in the main process, and in its children {children}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=1_000_000)
    parser.add_argument("--posts", type=int, default=2000)
    parser.add_argument("--prepare-processes", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as place:
        lookup.fill(place, options.photos, Free.finder_label)
        sizes = {"batch_size": 128, "prepare_processes": options.prepare_processes}
        asyncio.run(measure(load_settings(memory=place, **sizes), options.posts))


if __name__ == "__main__":
    from benchmarks.host import main as importable  # The children have to find the stand-ins.

    importable()
