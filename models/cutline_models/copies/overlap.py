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
from cutline_models.copies.messages import POINT, Overlap, Sketch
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
LEAST_CLEAR = 0.35
LEAST_CLEAR_TILES = 20
"""The share and the number of tiles that a watermark has to leave clear."""
MARK = 0.08
"""How much more detail a marked tile has, as a logarithm."""
MOST_UNMARKED = 0.2
"""Tiles that differ and are not marked, for each that is clear."""
SHOWS_THROUGH = 0.45
"""How much of the photo's own detail is left under a half-clear mark."""


@dataclass(frozen=True)
class _Tiles:
    """Those of the two photos' common part in which both have detail."""

    correlations: NDArray[np.float32]
    contrasts: NDArray[np.float32]
    """The logarithm of how much more detail the one photo has than the other."""
    places: tuple[Any, Any]
    """Rows and columns."""
    of_new: float
    of_known: float
    """The share of each photo that they have in common."""
    alike: bool
    """Whether no tile, flat or not, plainly shows something else in one of the two."""


def overlap(new: Sketch, known: Sketch) -> Overlap | None:
    """None unless `new` is a copy of `known`, or of a part of it, or holds it."""
    overlaps = (_compare(grey(new), grey(known), each) for each in _maps(new, known))
    return next((each for each in overlaps if each), None)


def locate(image: Image.Image, known: Sketch) -> NDArray[np.float64] | None:
    """The 2 by 3 affine map from an image's pixels to those of a sketch of the photo in it."""
    for box in cutouts(image):
        new = sketch(image.crop(box))
        y, x = np.divide(grey(new).shape, (box[3] - box[1], box[2] - box[0]))
        onto_new = [[x, 0, x * (0.5 - box[0]) - 0.5], [0, y, y * (0.5 - box[1]) - 0.5], [0, 0, 1]]
        for onto_known in _maps(new, known):
            if _compare(grey(new), grey(known), onto_known):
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


def _compare(new: Any, known: Any, onto_known: Any) -> Overlap | None:
    tiles = _align(new, known, onto_known)
    if max(tiles.of_new, tiles.of_known) < LEAST_SHARED:
        return None
    if not (_agree(tiles) or _agree_between_marks(tiles)):
        return None
    return Overlap(tiles.of_known > 0.55, min(tiles.of_new, tiles.of_known) > 0.9 and tiles.alike)


def _agree(tiles: _Tiles) -> bool:
    """Most tiles show the same, and nearly all in one band, which a banner leaves untouched."""
    agreeing = (tiles.correlations > TILES_AGREE).sum()
    enough = agreeing >= max(LEAST_TILES, LEAST_AGREEMENT * len(tiles.correlations))
    return bool(enough) and _has_clear_band(tiles)


def _agree_between_marks(tiles: _Tiles) -> bool:
    """A watermark or a meme's words add detail, and to only one of the two photos.

    Where another shot of the same scene differs, either may have the more detail. Another photo in
    the same frame may have more all over, but it hides the first and leaves no band clear.
    """
    correlations = tiles.correlations
    clear = (correlations > CORE_TILES_AGREE).sum()
    if clear < max(LEAST_CLEAR_TILES, LEAST_CLEAR * len(correlations)):
        return False
    usual = np.median(tiles.contrasts[correlations >= np.quantile(correlations, 0.8)])
    differing = correlations <= TILES_AGREE
    for surplus in (tiles.contrasts - usual, usual - tiles.contrasts):
        marked = differing & (surplus >= MARK)
        unmarked = (differing & ~marked).sum()
        if marked.any() and unmarked <= min(MOST_UNMARKED * clear, marked.sum() / 2):
            showing = np.median((correlations * np.exp(surplus))[marked])
            return bool(showing > SHOWS_THROUGH) or _has_clear_band(tiles)
    return False


def _has_clear_band(tiles: _Tiles) -> bool:
    clear, width = tiles.correlations > CORE_TILES_AGREE, round(CORE * len(tiles.correlations))
    orders = (np.argsort(axis, kind="stable") for axis in tiles.places)
    bands = (np.convolve(clear[order], np.ones(width), "valid") for order in orders)
    return any(band.max() >= LEAST_CORE * width for band in bands)


def _align(new: Any, known: Any, onto_known: Any) -> _Tiles:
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
    fainter = np.minimum(one.std(1), other.std(1))
    alike = bool(((one - other).std(1) < 2 + 0.7 * fainter).all())
    # A flat tile, as of the sky, a margin or a banner, speaks neither for a copy nor against one.
    one, other = one[fainter > 1], other[fainter > 1]
    lengths = np.linalg.norm(one, axis=1), np.linalg.norm(other, axis=1)
    new_pixels = int(common.sum()) / min(growth, 1)
    return _Tiles(
        correlations=(one * other).sum(1) / np.multiply(*lengths),
        contrasts=np.log(np.divide(*lengths)),
        places=np.divmod(np.flatnonzero(inside)[fainter > 1], frame.shape[1] // TILE),
        of_new=float(new_pixels / new.size),
        of_known=float(new_pixels * growth / known.size),
        alike=alike,
    )


def _detail(image: Any) -> Any:
    levels = image.astype(np.float32)
    return cv2.GaussianBlur(levels, (0, 0), 0.9) - cv2.GaussianBlur(levels, (0, 0), 2.5)


def _tiles(image: Any) -> Any:
    rows, columns = image.shape[0] // TILE, image.shape[1] // TILE
    grid = image[: rows * TILE, : columns * TILE].reshape(rows, TILE, columns, TILE)
    return grid.swapaxes(1, 2).reshape(rows * columns, TILE * TILE)
