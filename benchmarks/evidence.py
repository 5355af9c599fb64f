"""What `cutline evaluate` leaves out: albums, chatter, tweets by photo, rivals, regions.

    python -m benchmarks.evidence NEWS.jsonl TWEETS.jsonl

NEWS has each caption once with its own photo and once with another. Settings come from the
CUTLINE_* variables, and embeddings are kept on disk as in training.
"""

import argparse
import asyncio
import io
import json
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from cutline.logs import default_logging
from cutline.settings import load_settings
from cutline_models.detector import Detector
from cutline_models.messages import Upload
from cutline_models.pixels.check import PixelCheck
from cutline_models.pixels.ranker import rivals
from cutline_models.pixels.ranker.ranker import Weighing
from cutline_models.pixels.ranker.terms import whole
from cutline_streams.pipeline.runner import Runner
from tests.support.photos import saved


class Cached(Detector):
    def cache(self, kind):
        return self.disk_cache(kind)


class Bench:
    def __init__(self, runner):
        self.pipeline = runner
        self.ranker = runner.detector.load_ranker()

    async def answers(self, posts):
        """Each post is a text and a list of files."""
        results = []
        for start in range(0, len(posts), 64):
            chunk = [Upload(text, None, files) for text, files in posts[start : start + 64]]
            seen = await asyncio.gather(*map(self.pipeline.models.perceive, chunk))
            results += [answers for answers, _ in seen]
        return results

    async def accused(self, posts):
        weighings = map(self.ranker.weigh, await self.answers(posts))
        scores = np.array([getattr(weighing, "score", np.nan) for weighing in weighings])
        return scores > self.ranker.card.calibration.threshold, ~np.isnan(scores)


def read(path, label):
    rows = (row for row in map(json.loads, path.read_text().splitlines()) if row["label"] == label)
    return [(row["text"], [(path.parent / row["images"][0]["path"]).read_bytes()]) for row in rows]


async def main(options):
    default_logging()
    settings, choices = load_settings(no_memory=True), random.Random(0)
    honest, false = read(options.news, "consistent"), read(options.news, "out_of_context")
    photos = [files[0] for _, files in honest]
    print(f"{len(honest)} honest and {len(false)} false posts")
    async with Runner(Cached(settings), settings) as runner:
        bench = Bench(runner)
        for size in (1, 3, 20):
            albums = [
                [(text, files + choices.sample(photos, size - 1)) for text, files in side[:500]]
                for side in (honest, false)
            ]
            rates = [(await bench.accused(side))[0].mean() for side in albums]
            print(f"albums of {size}: {rates[0]:.1%} accused, {rates[1]:.1%} caught")

        lines = Path(__file__).with_name("chatter.txt").read_text().splitlines()
        accused, checked = await bench.accused(
            [(line, [photo]) for line in lines for photo in choices.sample(photos, 5)]
        )
        print(f"{len(accused)} chatter: {accused.mean():.1%} accused, {checked.mean():.1%} checked")

        tweets = read(options.tweets, "consistent")
        accused, checked = await bench.accused(tweets)
        by_photo = defaultdict(list)
        for (_, files), flagged in zip(tweets, accused, strict=True):
            by_photo[files[0]].append(flagged)
        mean = np.mean([np.mean(flags) for flags in by_photo.values()])
        print(f"{len(tweets)} tweets: {accused.mean():.1%} accused, {checked.mean():.1%} checked")
        print(f"  mean over their {len(by_photo)} photos: {mean:.1%} accused")

        own = [each for each in await bench.answers(honest) if each.caption.claims]
        trials = ((whole(answers)[0], answers.caption.claims) for answers in own)
        print("rivals right, of tried, in training:", bench.ranker.card.rivals)
        print("  and here:", rivals.measure(trials, bench.ranker.weights["rivals"]))
        await regions(bench, honest, choices)


async def regions(bench, honest, choices):
    """Each caption goes with a collage of four photos. Its own is in a known corner."""
    posts, corners = [], []
    for _ in range(50):
        four = choices.sample(honest, 4)
        collage = Image.new("RGB", (448, 448))
        for corner, (_, files) in enumerate(four):
            collage.paste(
                Image.open(io.BytesIO(files[0])).resize((224, 224)),
                (224 * (corner % 2), 224 * (corner // 2)),
            )
        posts += [(text, [saved(collage)]) for text, _ in four]
        corners += range(4)
    check, hits = PixelCheck(bench.ranker, 1), []
    for answers, corner in zip(await bench.answers(posts), corners, strict=True):
        weighing = bench.ranker.weigh(answers, gated=False)
        evidence = check.evidence(weighing, answers)[0] if isinstance(weighing, Weighing) else []
        for left, top, right, bottom in (item.region for item in evidence if item.region):
            across, down = (1 if corner % 2 else -1), (1 if corner // 2 else -1)
            hits.append(across * (left + right - 1) > 0.01 and down * (top + bottom - 1) > 0.01)
    print(f"shown regions in their own quarter: {np.mean(hits):.0%} of {len(hits)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("news", type=Path)
    parser.add_argument("tweets", type=Path)
    from benchmarks.evidence import main as importable  # The children have to find `Cached`.

    asyncio.run(importable(parser.parse_args()))
