"""Checks the CUDA path against the CPU's, and then times it. The backbone has random weights.

    python -m benchmarks.gpu [--size base]

It needs no large download: only spaCy's pipeline and the finder, which `cutline models` fetches.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.random_models import SIZES, caption, random_models
from cutline_models import probes
from cutline_models.copies import finder
from cutline_models.copies.dinov2 import Dinov2
from cutline_models.detector import Detector
from cutline_models.messages import Query
from cutline_models.pixels.generative import load_answerer
from cutline_models.pixels.glance import GRID
from cutline_models.pixels.siglip import Siglip
from cutline_models.runtime.checkpoints import FINDER_MODEL, locate
from cutline_models.runtime.device import Device
from cutline_models.settings import DetectorSettings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="large")
    parser.add_argument("--device", default="cuda")
    options, rest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        settings = random_models(Path(name), options.size)
        agreement(Path(name), options.device)
        if options.device != "cpu":
            out_of_memory({**settings, "device": options.device})
    torch.cuda.empty_cache()
    sys.exit(
        subprocess.call([sys.executable, "-m", "benchmarks.speed", "--random", options.size, *rest])
    )


def agreement(folder, name):
    noise = np.random.default_rng(0)
    photos = {
        side: list(noise.integers(0, 256, (4, side, side, 3), np.uint8)) for side in (224, 256, 384)
    }
    texts = [caption(random.Random(seed))[: 20 + 9 * seed] for seed in range(4)]
    queries = [Query(str(i), photo, text) for i, photo in enumerate(photos[384]) for text in texts]
    results = []
    for device in (Device(name), Device("cpu", "float32")):
        siglip = Siglip(locate(str(folder / "siglip")), device, folder / "student")
        votes = load_answerer(locate(str(folder / "blip")), device).answer(queries)
        embedded = np.concatenate([siglip.embed_texts(texts), siglip.embed_claims(texts)])
        looks = [siglip.embed_photos(photos[siglip.side], grid) for grid in (None, GRID)]
        results.append((np.concatenate(looks), embedded, votes))
    ours, reference = results
    cosines = [
        (a.astype(float) * b).sum(-1).min() for a, b in zip(ours[:2], reference[:2], strict=True)
    ]
    print(f"least cosine to fp32 on the CPU: photos {cosines[0]:.4f}, texts {cosines[1]:.4f}")
    print(f"largest difference in BLIP's log-odds: {np.abs(ours[2] - reference[2]).max():.3f}")
    assert min(cosines) > 0.995
    squares = list(noise.integers(0, 256, (4, finder.SIDE, finder.SIDE), np.uint8))
    a, b = (
        Dinov2(locate(FINDER_MODEL), device, finder.SIDE)(squares)
        for device in (Device(name), Device("cpu", "float32"))
    )
    assert ((a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)).min() > 0.99


def out_of_memory(settings):
    detector = Detector(DetectorSettings(**settings))
    encoder = detector.encoder()
    batch = [probes.prepared({224, 256}) for _ in range(256)]
    encoder([replace(batch[0], photos={})])
    torch.cuda.empty_cache()
    info = detector.device().info()
    torch.cuda.set_per_process_memory_fraction((info.reserved_bytes + 400e6) / info.total_bytes)
    answered = len(encoder(batch))
    failures = torch.cuda.memory_stats()["num_ooms"]
    torch.cuda.set_per_process_memory_fraction(1.0)
    print(
        f"with 400 MB to spare: {answered} of {len(batch)} posts answered, after {failures} splits"
    )
    assert failures
    assert answered == len(batch)


if __name__ == "__main__":
    main()
