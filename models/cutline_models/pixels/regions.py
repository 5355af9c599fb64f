"""The parts of a photo that evidence can point to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cutline_schemas.verdict import Region


def _windows(side: float, count: int) -> list[Region]:
    starts = [round(step * (1 - side) / (count - 1), 3) for step in range(count)]
    return [(x, y, round(x + side, 3), round(y + side, 3)) for y in starts for x in starts]


REGIONS: list[Region] = [(0, 0, 1, 1), *_windows(0.5, 3), *_windows(0.333, 5)]
"""The whole photo first, then overlapping windows. A photo has one embedding for each."""

CLEAR = 0.04
"""By how much the best window's cosine has to beat the median's for it to be usually right."""


def locate(regions: NDArray[Any], sought: NDArray[Any]) -> Region | None:
    """The window that clearly fits best, if one does, from a photo's embeddings of its regions.

    `sought` is a claim's embedding less the average claim's, which fits some windows whatever
    they show.
    """
    fits = regions[1:] @ sought
    if not len(fits):  # Training keeps the whole photo alone.
        return None
    return REGIONS[1 + int(fits.argmax())] if fits.max() - np.median(fits) > CLEAR else None
