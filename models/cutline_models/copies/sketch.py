"""What the memory keeps of a photo's pixels: enough to tell whether another is a copy of it."""

import io

import cv2
import numpy as np
from PIL import Image

from cutline_models.copies.cutout import cutouts
from cutline_models.copies.messages import POINT, Sketch
from cutline_models.copies.pdq import pdq

cv2.setNumThreads(1)

AREA = 160 * 160
MOST_POINTS = 200


def sketches(image: Image.Image) -> list[Sketch]:
    """First the one to keep, which of a screenshot is the photo in it. Then others to look up."""
    found = [sketch(image.crop(box)) for box in cutouts(image)]
    return sorted(found, key=lambda each: each.graphic)


def sketch(image: Image.Image) -> Sketch:
    scale = (AREA / (image.width * image.height)) ** 0.5
    size = [min(max(round(side * scale), 32), 800) for side in image.size]
    grey = image.convert("L").resize((size[0], size[1]), Image.Resampling.BICUBIC, reducing_gap=2)
    file = io.BytesIO()
    grey.save(file, "JPEG", quality=50, optimize=True, comment=b"")
    levels = np.asarray(grey)
    return Sketch(pdq(levels), file.getvalue(), _points(levels), _is_graphic(image))


def _points(levels: np.ndarray) -> bytes:
    """SIFT's, spread over the photo so that a banner's letters cannot take them all."""
    found, descriptors = cv2.SIFT.create(2 * MOST_POINTS, 3, 0.015).detectAndCompute(levels, None)
    if not found:
        return b""
    places = np.array([point.pt for point in found]) - 0.25  # OpenCV's are a quarter pixel off.
    cells = (places // 32) @ [1, 1000]
    strength = np.array([point.response for point in found])
    rank_in_cell = ((cells == cells[:, None]) & (strength > strength[:, None])).sum(1)
    kept = rank_in_cell.argsort(kind="stable")[:MOST_POINTS]
    points = np.empty(len(kept), POINT)
    points["xy"] = np.round(64 * places[kept].clip(0))
    above = descriptors[kept] > np.median(descriptors[kept], 1, keepdims=True)
    points["bits"] = np.packbits(above, 1)
    return points.tobytes()


def _is_graphic(image: Image.Image) -> bool:
    """A small photo on a wide margin is not: what the margin leaves has many tones."""
    shares = np.array(image.resize((64, 64), Image.Resampling.NEAREST).convert("L").histogram())
    shares = shares / shares.sum()
    tones = []
    for _ in range(4):
        middle = int(np.convolve(shares, np.ones(7), "same").argmax())
        tone = slice(max(middle - 3, 0), middle + 4)
        tones.append(shares[tone].sum())
        shares[tone] = 0
    return bool(sum(tones) > 0.82 and sum(tones[1:]) >= 0.45 * (1 - tones[0]))
