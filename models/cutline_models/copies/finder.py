"""The finder: a small model that embeds a sketch, so that a photo's copies lie close to it.

It sees nothing but what the memory stores, so a memory can be indexed again with no photo fetched.
"""

import hashlib
import io
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cutline_models.runtime.cache import RecentCache, cached
from cutline_models.runtime.checkpoints import FINDER_MODEL

SIDE = 154
LABEL = f"{FINDER_MODEL}@b80d76f355b7f460"

Features = Callable[[Sequence[NDArray[np.uint8]]], NDArray[np.float32]]


class Finder:
    def __init__(self, features: Features) -> None:
        self._features = features
        self._cache: RecentCache[NDArray[np.float16]] = RecentCache(4096)

    def __call__(self, jpegs: Sequence[bytes]) -> list[NDArray[np.float16]]:
        """A unit vector for each sketch's JPEG."""
        keys = [hashlib.sha256(jpeg).hexdigest() for jpeg in jpegs]
        found = cached(self._cache, dict(zip(keys, jpegs, strict=True)), self._embed)
        return [found[key] for key in keys]

    def _embed(self, jpegs: Sequence[bytes]) -> NDArray[np.float16]:
        vectors = self._features([square(jpeg) for jpeg in jpegs])[:, :384]
        units: NDArray[np.float32] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return units.astype(np.float16)


def square(jpeg: bytes, side: int = SIDE) -> NDArray[np.uint8]:
    return np.asarray(Image.open(io.BytesIO(jpeg)).resize((side, side), Image.Resampling.BICUBIC))
