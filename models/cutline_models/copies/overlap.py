"""Whether one photo is a copy of another, however it was cropped, mirrored or framed.

An embedding cannot tell: another shot of the same scene is as near as a crop. So corner points
give the one map from one photo onto the other, and the pixels must then agree under that map.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cutline_models.copies import pdq
from cutline_models.copies.cutout import cutouts
from cutline_models.copies.messages import POINT, Sketch
from cutline_models.copies.sketch import sketch

cv2.setNumThreads(1)

POINTS_DIFFER = 26
"""Of 128 bits, how many make two points unalike."""
LEAST_POINTS = 6
TILE = 12
TILES_AGREE = 0.7
"""The correlation at which two tiles show the same."""
LEAST_AGREEMENT = 0.6
CORE = 0.55
CORE_TILES_AGREE = 0.8
LEAST_CORE = 0.85
LEAST_SHARED = 0.3
LEAST_TILES = 12


@dataclass(frozen=True)
class Overlap:
    agreement: float
    """The share of the common tiles with detail that show the same."""
    core: float
    """Likewise in the best band across them, which a banner or an inset leaves untouched."""
    of_new: float
    of_known: float
    """The share of each photo that they have in common."""
    tiles: int
    differing: int
    """Tiles that plainly show something else in one of the two."""

    @property
    def is_copy(self) -> bool:
        shared = max(self.of_new, self.of_known) >= LEAST_SHARED
        agreeing = self.agreement >= LEAST_AGREEMENT and self.core >= LEAST_CORE
        return shared and agreeing and self.tiles >= LEAST_TILES

    @property
    def is_whole(self) -> bool:
        """Whether the new photo has most of the known one. One part of a collage has not."""
        return self.of_known > 0.55

    @property
    def is_same(self) -> bool:
        """Whether neither has anything that the other lacks, such as words written on it."""
        return min(self.of_new, self.of_known) > 0.9 and not self.differing


def overlap(new: Sketch, known: Sketch) -> Overlap | None:
    """None unless `new` is a copy of `known`, or of a part of it, or holds it."""
    overlaps = (_compare(grey(new), grey(known), each) for each in _maps(new, known))
    return next((each for each in overlaps if each.is_copy), None)


def locate(image: Image.Image, known: Sketch) -> NDArray[np.float64] | None:
    """The 2 by 3 affine map from an image's pixels to those of a sketch of the photo in it."""
    for box in cutouts(image):
        new = sketch(image.crop(box))
        y, x = np.divide(grey(new).shape, (box[3] - box[1], box[2] - box[0]))
        onto_new = [[x, 0, x * (0.5 - box[0]) - 0.5], [0, y, y * (0.5 - box[1]) - 0.5], [0, 0, 1]]
        for onto_known in _maps(new, known):
            if _compare(grey(new), grey(known), onto_known).is_copy:
                return np.array(onto_known @ onto_new)
    return None


def _maps(new: Sketch, known: Sketch) -> Iterator[Any]:
    """Affine maps from the new photo to the known one, the cheapest to find first."""
    if pdq.distance(new.pdq, known.pdq) <= pdq.SAME:
        y, x = np.divide(grey(known).shape, grey(new).shape)
        yield np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2]])
    (places, descriptors), (known_places, known_descriptors) = _points(new), _points(known)
    if min(len(places), len(known_places)) < LEAST_POINTS:
        return
    for candidates in (descriptors, _mirrored(descriptors)):
        # Not a matrix product: the BLAS's threads would fight the model's for the cores.
        halves = zip(candidates.view(np.uint64).T, known_descriptors.view(np.uint64).T, strict=True)
        distances = np.add(*(np.bitwise_count(ours[:, None] ^ theirs) for ours, theirs in halves))
        best = distances.argmin(1)
        least = distances[np.arange(len(best)), best]
        chosen = np.flatnonzero((least == distances.min(0)[best]) & (least < POINTS_DIFFER))
        if len(chosen) < LEAST_POINTS:
            continue
        pairs = places[chosen], known_places[best[chosen]]
        found, fitting = cv2.estimateAffine2D(*pairs, ransacReprojThreshold=2, maxIters=300)
        if found is not None and fitting.sum() >= LEAST_POINTS:
            longest, shortest = np.linalg.svd(found[:, :2], compute_uv=False)
            if shortest > 0.25 and longest < min(4, 2.5 * shortest):
                yield found


def grey(sketch: Sketch) -> Any:
    return cv2.imdecode(np.frombuffer(sketch.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)


def _points(sketch: Sketch) -> tuple[Any, Any]:
    """Their places, and their descriptors."""
    points = np.frombuffer(sketch.points, POINT)
    return points["xy"].astype(np.float32) / 64, points["bits"].copy()


def _mirrored(descriptors: Any) -> Any:
    """Those that the mirror image would have, which spares finding its points."""
    cells = np.unpackbits(descriptors, 1).reshape(-1, 4, 4, 8)[:, ::-1]
    return np.packbits(np.roll(cells[..., ::-1], 1, -1).reshape(-1, 128), 1)


def _compare(new: Any, known: Any, onto_known: Any) -> Overlap:
    growth = abs(np.linalg.det(onto_known[:, :2]))
    # The comparison is made in the frame of the one that has fewer pixels of the common part.
    source, frame = (new, known) if growth <= 1 else (known, new)
    onto = onto_known if growth <= 1 else cv2.invertAffineTransform(onto_known)
    size = frame.shape[::-1]
    smooth = cv2.GaussianBlur(source, (0, 0), 0.5 * max(growth, 1 / growth) ** 0.5)
    warped = cv2.warpAffine(smooth, onto, size, borderMode=cv2.BORDER_REPLICATE)
    common = cv2.warpAffine(np.ones_like(source), onto, size, flags=cv2.INTER_NEAREST)
    inside = _tiles(common).all(1)
    one, other = (_tiles(_detail(each))[inside] for each in (warped, frame))
    differing = int(((one - other).std(1) > 2 + 0.7 * np.minimum(one.std(1), other.std(1))).sum())
    # A flat tile, as of the sky, a margin or a banner, speaks neither for a copy nor against one.
    detailed = np.minimum(one.std(1), other.std(1)) > 1
    one, other = one[detailed], other[detailed]
    correlation = (one * other).sum(1) / np.sqrt((one * one).sum(1) * (other * other).sum(1))
    agreeing = int((correlation > TILES_AGREE).sum())
    places = np.divmod(np.flatnonzero(inside)[detailed], frame.shape[1] // TILE)
    core = max(_best_band(correlation[np.argsort(axis, kind="stable")]) for axis in places)
    new_pixels = common.sum() / min(growth, 1)
    shares = new_pixels / new.size, new_pixels * growth / known.size
    return Overlap(agreeing / max(len(correlation), 1), core, *shares, agreeing, differing)


def _best_band(correlations: Any) -> float:
    width = round(CORE * len(correlations))
    if not width:
        return 0
    return float(
        np.convolve(correlations > CORE_TILES_AGREE, np.ones(width), "valid").max() / width
    )


def _detail(image: Any) -> Any:
    levels = image.astype(np.float32)
    return cv2.GaussianBlur(levels, (0, 0), 0.9) - cv2.GaussianBlur(levels, (0, 0), 2.5)


def _tiles(image: Any) -> Any:
    rows, columns = image.shape[0] // TILE, image.shape[1] // TILE
    grid = image[: rows * TILE, : columns * TILE].reshape(rows, TILE, columns, TILE)
    return grid.swapaxes(1, 2).reshape(rows * columns, TILE * TILE)
