"""Cutline beside the same models in plain transformers, from a photo's bytes to its verdict.

    python -m benchmarks.speed NEWS.jsonl CAPTIONS.txt     # The real models
    python -m benchmarks.speed --random large              # Random weights and made-up posts

Each figure is from a fresh start, once the models are warm. Random weights show speed alone.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from benchmarks import workloads
from benchmarks.baseline import Baseline, PapersRecipe
from benchmarks.random_models import SIZES, random_models
from cutline import Cutline
from cutline.settings import load_settings
from cutline_models.detector import Detector
from cutline_models.messages import Query
from cutline_models.pixels.decoding import squares
from cutline_models.pixels.generative import load_answerer
from cutline_models.runtime.checkpoints import locate
from cutline_streams import metrics

STAGES = ("prepare", "encode", "recall", "decide")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "news", type=Path, nargs="?", help="Labelled posts, for headlines and photos."
    )
    parser.add_argument("captions", type=Path, nargs="?", help="Newsroom captions, one a line.")
    parser.add_argument("--random", choices=SIZES)
    parser.add_argument("--posts", type=int, help="For each row. Default: 64, or more on a GPU.")
    options = parser.parse_args()
    if bool(options.random) == bool(options.captions):
        parser.error("give NEWS and CAPTIONS, or else --random")
    with tempfile.TemporaryDirectory() as name:
        folder, is_gpu = Path(name), torch.cuda.is_available()
        count = options.posts or (4000 if is_gpu and options.random else 1000 if is_gpu else 64)
        if options.random:
            settings, blip = random_models(folder, options.random), str(folder / "blip")
            short, long, photos = workloads.made_up(count)
        else:
            settings, blip = {}, "Salesforce/blip-vqa-base"
            short, long, photos = workloads.real(options.news, options.captions, count)
        baseline = Baseline(Detector(load_settings(**settings)))
        print(baseline.device.info().name, "torch", torch.__version__)
        list(baseline.vision_tower(1))
        print(
            f"The bare vision tower in transformers: {pace(baseline.vision_tower(4)):.1f} photos/s"
        )
        small = 640 if is_gpu else 400
        for kind, captions in (("headlines", short), ("long captions", long)):
            for width in (small, 2000):
                posts = workloads.write_posts(folder / f"{kind}{width}", captions, photos(), width)
                compare(f"{kind}, {width} px", baseline, settings, posts)
        answerers(baseline, blip, short[: 64 if is_gpu else 6], photos())


def pace(results):
    started = time.monotonic()
    return len(list(results)) / (time.monotonic() - started)


def busy():
    name = "cutline_compute_seconds_sum"
    spent = [metrics.REGISTRY.get_sample_value(name, {"stage": stage}) or 0 for stage in STAGES]
    return np.array([*spent, time.process_time()])


def compare(title, baseline, settings, posts):
    plain = pace(baseline.scan(posts))
    print(f"{title}: plain transformers {plain:.2f} posts/s")
    count = len(posts.read_text().splitlines())
    for memory in ("off", "on"):
        with Cutline(**settings, no_memory=memory == "off") as cutline:
            before = busy()
            ours = pace(cutline.scan(posts))
            each = zip([*STAGES, "main"], 1000 * (busy() - before) / count, strict=True)
        shares = ", ".join(f"{stage} {ms:.1f}" for stage, ms in each)
        print(
            f"  memory {memory}: {ours:.2f} posts/s, {ours / plain:.2f}x; ms a post: {shares}",
            flush=True,
        )


def answerers(baseline, name, captions, photos):
    answerer = load_answerer(locate(name), baseline.device)
    recipe = PapersRecipe(locate(name), baseline.device)
    read = baseline.reader.read([(caption, None) for caption in captions])
    queries = [
        Query(str(number), square, claim.positive_question)
        for number, (caption, photo) in enumerate(zip(read, photos, strict=False))
        for square in squares(photo.convert("RGB"), [answerer.side]).values()
        for claim in caption.claims
    ]

    def ours():
        yield from answerer.answer(queries)

    list(recipe.answer(queries[:2]))
    answerer.answer(queries[:2])
    paper, batched = pace(recipe.answer(queries)), pace(ours())
    print(
        f"BLIP-VQA, {len(queries) / len(captions):.1f} questions a photo: the paper's recipe ",
        end="",
    )
    print(f"{paper:.1f} questions/s, ours {batched:.1f}, {batched / paper:.1f}x")


if __name__ == "__main__":
    main()
