"""The CPU time that each process spends on a post, with a device that costs nothing.

    python -m benchmarks.host [--photos 1000000] [--posts 5000] [--prepare-processes 2]

Decoding, parsing and the models are stand-ins that return messages of the real sizes. The worker's
handling of a record is real: the download from a local server, the embedded memory, its search, the
decision and the verdict's JSON. There is no Kafka. No sketch has corner points, so verifying one is
nearly free. Each post has a new photo, and one in five has a caption to check. The main process and
the memory's cannot be multiplied. With --prepare-processes 1 they are one, which also searches.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import socket
import tempfile
import time

import numpy as np
import psutil
from aiohttp import web

from benchmarks import lookup
from cutline.settings import load_settings
from cutline_models.claims.claim import Caption, Passage
from cutline_models.copies.messages import Sketch
from cutline_models.messages import Answers, Prepared
from cutline_models.perceive import Perceiver
from cutline_models.pixels.regions import REGIONS
from cutline_models.runtime.hardware import DeviceInfo, settle_in
from cutline_schemas.verdict import Source
from cutline_streams.fetch.wait import Wait
from cutline_streams.formats.inputs import Input
from cutline_streams.pipeline.runner import Runner
from cutline_streams.worker.delivery import Delivery
from cutline_streams.worker.handler import Handler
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


class Nowhere:
    async def publish(self, *record):
        pass


def serve(listener):
    async def photo(request):
        return web.Response(body=request.path.encode() + data, content_type="image/jpeg")

    data, app = os.urandom(FILE_BYTES), web.Application()
    app.router.add_get("/{name}", photo)
    web.run_app(app, sock=listener, access_log=None, print=None)


def events(host, numbers):
    for number in numbers:
        text = f"{'Chatter' if number % 5 else 'News'} of the day, number {number}"
        post = {"id": number, "text": text, "images": [{"url": f"http://{host}/{number}"}]}
        source, now = Source(topic="posts", partition=0, offset=number), int(1000 * time.time())
        yield Input(json.dumps(post).encode(), source, time_ms=now, wait=Wait())


async def measure(settings, host, count):
    async with Runner(Free(settings), settings, mode="live") as runner:
        runner.load.limit = 6 * settings.batch_size
        handler = Handler(runner, Delivery(Nowhere(), settings), settings)
        settle_in()
        family = {"main": psutil.Process()} | {
            f"{child.cmdline()[-2]} {child.pid}": child
            for child in psutil.Process().children()
            if "-P" in child.cmdline()
        }
        for batch in (list(events(host, range(500))), list(events(host, range(500, 500 + count)))):
            before, tasks = [sum(each.cpu_times()[:2]) for each in family.values()], []
            for event in batch:
                await runner.load.room_for_post()
                tasks.append(runner.load.start(handler.handle(event, None)))
            assert set(await asyncio.gather(*tasks)) <= {"inconclusive", "consistent"}
        for (name, process), start in zip(family.items(), before, strict=True):
            spent = sum(process.cpu_times()[:2]) - start
            print(f"{name.split()[0]}: {1000 * spent / count:.2f} ms a post")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=1_000_000)
    parser.add_argument("--posts", type=int, default=5000)
    parser.add_argument("--prepare-processes", type=int, default=2)
    options = parser.parse_args()
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    host = "{}:{}".format(*listener.getsockname())
    multiprocessing.Process(target=serve, args=[listener], daemon=True).start()
    with tempfile.TemporaryDirectory() as place:
        lookup.fill(place, options.photos, Free.finder_label)
        sizes = {"batch_size": 128, "prepare_processes": options.prepare_processes}
        settings = load_settings(memory=place, own_hosts=["127.0.0.1"], **sizes)
        asyncio.run(measure(settings, host, options.posts))


if __name__ == "__main__":
    from benchmarks.host import main as importable  # The children have to find the stand-ins.

    importable()
