"""The finder: a small model that embeds a sketch, so that a photo's copies lie close to it.

It sees nothing but what the memory stores, so a memory can be indexed again with no photo fetched.
"""

import hashlib
import io
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from safetensors.numpy import load_file

from cutline_models.runtime.cache import RecentCache, cached
from cutline_models.runtime.checkpoints import FINDER_MODEL

SIDE = 154
LABEL = f"{FINDER_MODEL}@5aba2b0cdf0a5259"
"""The digest covers the model, `SIDE` and the projection. `benchmarks.finder` prints it."""
PROJECTION = Path(__file__).with_name("projection.safetensors")
CHUNK = 256

Features = Callable[[Sequence[NDArray[np.uint8]]], NDArray[np.float32]]


class Finder:
    def __init__(self, features: Features) -> None:
        self._features = features
        projection = load_file(PROJECTION)
        self._mean, self._matrix = projection["mean"], projection["matrix"].astype(np.float32)
        self._cache: RecentCache[NDArray[np.float16]] = RecentCache(4096)

    def __call__(self, jpegs: Sequence[bytes]) -> list[NDArray[np.float16]]:
        """A unit vector for each sketch's JPEG."""
        keys = [hashlib.sha256(jpeg).hexdigest() for jpeg in jpegs]
        found = cached(self._cache, dict(zip(keys, jpegs, strict=True)), self._embed)
        return [found[key] for key in keys]

    def _embed(self, jpegs: Sequence[bytes]) -> NDArray[np.float16]:
        chunks = (jpegs[at : at + CHUNK] for at in range(0, len(jpegs), CHUNK))
        features = np.concatenate([self._features(list(map(square, each))) for each in chunks])
        # Not a matrix product: the BLAS's threads would fight the model's for the cores.
        vectors = np.einsum("pf,fe->pe", features - self._mean, self._matrix)
        units: NDArray[np.float32] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return units.astype(np.float16)


def square(jpeg: bytes, side: int = SIDE) -> NDArray[np.uint8]:
    return np.asarray(Image.open(io.BytesIO(jpeg)).resize((side, side), Image.Resampling.BICUBIC))
