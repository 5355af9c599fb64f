"""Fits the finder's projection, which ships as `copies/projection.safetensors`.

    python -m benchmarks.finder FOLDER [--photos 900]

Each photo is paired with one edit of itself. The projection shrinks the directions in which edits
move DINOv2's features, and keeps those in which photos differ. The shipped one is from the first
900 photos of MVSA-Single. Give `finder.LABEL` the digest that this prints: memories are then
indexed again.
"""

import argparse
import hashlib
import random
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import save_file
from scipy.stats import ortho_group

from cutline_models.copies import finder
from cutline_models.copies.dinov2 import Dinov2
from cutline_models.copies.sketch import sketches
from cutline_models.pixels.decoding import viewed
from cutline_models.runtime.cache import DiskCache, cached
from cutline_models.runtime.checkpoints import FINDER_MODEL, locate, sampled_digest
from cutline_models.runtime.device import Device
from cutline_models.runtime.downloads import default_cache
from tests.support import edits

WIDTH = 256
FIT_SIDE = 112
"""Smaller than the finder's own. It halves the cost, and the features point the same ways."""
SHRINKAGE = 1
HARD = [edits.crop, edits.crop, edits.mirror, edits.border, edits.banner, edits.recompress]
HARD += [edits.watermark, edits.watermark, edits.overlay, edits.overlay]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=900)
    options = parser.parse_args()
    features, pairs = cached_features(FIT_SIDE), []
    for file in sorted(options.folder.iterdir())[: options.photos]:
        if found := pair(file):
            pairs.append(features([finder.square(each.jpeg, FIT_SIDE) for each in found]))
    save_file(fit(np.array(pairs)), finder.PROJECTION)
    print(digest())


def digest():
    weights = [locate(FINDER_MODEL).folder / "model.safetensors"], [finder.PROJECTION]
    return hashlib.sha256(repr([*map(sampled_digest, weights), finder.SIDE]).encode()).hexdigest()[
        :16
    ]


def cached_features(side=finder.SIDE):
    """DINOv2, with what it computes kept on disk."""
    model = Dinov2(locate(FINDER_MODEL), Device(), side)
    cache = DiskCache(default_cache() / "embeddings" / "dinov2.sqlite")

    def features(squares):
        keys = [hashlib.sha256(each.tobytes()).hexdigest() for each in squares]
        found = cached(cache, dict(zip(keys, squares, strict=True)), model)
        return np.array([found[key] for key in keys])

    return features


def pair(file):
    chance = random.Random(file.name)
    edited = edits.jpeg(chance.choice(HARD)(Image.open(file).convert("RGB"), chance))
    images = [viewed(data, 256, 10**8) for data in (file.read_bytes(), edited)]
    found = [sketches(image)[0] for image in images if image]
    return found if len(found) == 2 and not found[0].graphic else None


def fit(pairs, shrinkage=SHRINKAGE, width=WIDTH):
    """`pairs` is by photo, original or edit, and feature."""
    features = pairs.reshape(-1, pairs.shape[-1]).astype(float)
    mean, scale = features.mean(0), features.std(0)
    moves = np.cov(((pairs[:, 0] - pairs[:, 1]) / scale).T)
    spreads, axes = np.linalg.eigh(moves)
    whitening = axes / np.sqrt(spreads + shrinkage * spreads.mean()) / scale[:, None]
    _, kept = np.linalg.eigh(np.cov(((features - mean) @ whitening).T))
    # The rotation spreads the variance evenly, so that each sign is worth one bit.
    matrix = whitening @ kept[:, -width:] @ ortho_group.rvs(width, random_state=0)
    return {"mean": mean.astype(np.float32), "matrix": matrix.astype(np.float16)}


if __name__ == "__main__":
    main()
