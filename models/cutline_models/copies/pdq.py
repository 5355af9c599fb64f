"""PDQ, Meta's perceptual hash: 256 bits that survive recompression and resizing.

Its Python binding needs a compiler to install, and the hash is two small matrix products.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

SAME = 31
"""The distance up to which two hashes are of one picture."""


def pdq(grey: NDArray[np.uint8]) -> bytes:
    spectrum = _basis(grey.shape[0]) @ grey.astype(np.float32) @ _basis(grey.shape[1]).T
    return np.packbits((spectrum > np.median(spectrum)).ravel()[::-1]).tobytes()


def distance(one: bytes, other: bytes) -> int:
    return (int.from_bytes(one) ^ int.from_bytes(other)).bit_count()


@cache
def _basis(length: int) -> NDArray[np.float32]:
    """Along one side: two box blurs, 64 samples, and the 16 lowest frequencies after the mean."""
    window = -(-length // 128)
    ahead = np.arange(length) - np.arange(length)[:, None]
    box = (ahead <= window // 2) & (ahead > window // 2 - window)
    blur = box / box.sum(1, keepdims=True)
    centres = np.arange(64) + 0.5
    cosines = np.cos(np.pi / 64 * np.arange(1, 17)[:, None] * centres)
    basis: NDArray[np.float32] = cosines @ blur[(centres * length / 64).astype(int)] @ blur
    return basis.astype(np.float32)
