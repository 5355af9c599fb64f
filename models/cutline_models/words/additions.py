"""Which parts of an image were added to a photo, by comparing it with the photo's sketches."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import cv2
import numpy as np
from PIL import Image

from cutline_models.copies.messages import Sketch
from cutline_models.copies.overlap import grey, locate

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""

_WINDOW = (12, 4)
"""About the smallest word that can be read, in the sketch's pixels."""
_NOISE = 2.0
_SHIFTS = list(product((0, -0.6, 0.6), repeat=2))
"""The two are aligned only to within a pixel, so each part is compared where it fits best."""
_CHANGED = 0.45
_ADDED = 0.55
"""The share of a part's detail that the sketch must leave unexplained."""


class Additions:
    """A part is added if any sketch lacks it, as another may be of a copy with the words."""

    def __init__(self, image: Image.Image, known: Sequence[Sketch]) -> None:
        located = ((sketch, locate(image, sketch)) for sketch in known)
        self._views = [_View(image, sketch, onto) for sketch, onto in located if onto is not None]
        self.photo: Box = self._views[0].photo if self._views else (0, 0, *image.size)
        """Where the known photo lies in the image."""

    def any(self) -> bool:
        """False for a copy that was at most scaled, cropped, mirrored or saved again."""
        return not self._views or any(view.differs() for view in self._views)

    def has(self, outline: Any) -> bool:
        return not self._views or any(view.unexplained(outline) > _ADDED for view in self._views)


class _View:
    """The image at the sketch's scale, with the sketch laid over it."""

    def __init__(self, image: Image.Image, sketch: Sketch, onto_sketch: Any) -> None:
        known = grey(sketch)
        scale = min(abs(np.linalg.det(onto_sketch[:, :2])) ** 0.5, 1)
        width, height = (max(round(side * scale), 1) for side in image.size)
        small = np.asarray(image.convert("L").resize((width, height), Image.Resampling.BICUBIC))
        self._scale = np.divide((width, height), image.size)
        x, y = 1 / self._scale
        onto = onto_sketch @ [[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]]

        def laid(levels: Any, border: int, shift: tuple[float, ...] = (0, 0)) -> Any:
            flags, moved = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, onto.copy()
            moved[:, 2] += shift
            return cv2.warpAffine(levels, moved, (width, height), flags=flags, borderMode=border)

        self._covered = laid(np.full_like(known, 255), cv2.BORDER_CONSTANT) > 100
        self._detail = _detail(small)
        expected = [_detail(laid(known, cv2.BORDER_REPLICATE, shift)) for shift in _SHIFTS]
        # A filter changes the contrast of the whole photo.
        strong = self._covered & (abs(expected[0]) > 1)
        gain = np.median(self._detail[strong] / expected[0][strong]) if strong.any() else 1
        self._rests = [self._detail - gain * each * self._covered for each in expected]
        left, top, across, down = cv2.boundingRect(self._covered.astype(np.uint8))
        self.photo: Box = left * x, top * y, (left + across) * x, (top + down) * y

    def differs(self) -> bool:
        detail, *rests = (
            cv2.blur(each**2, _WINDOW).clip(0) for each in (self._detail, *self._rests)
        )
        return bool((np.min(rests, 0) ** 0.5 > _CHANGED * detail**0.5 + _NOISE).any())

    def unexplained(self, outline: Any) -> float:
        """The share of the detail in an outline that the sketch lacks."""
        mask = np.zeros(self._detail.shape, np.uint8)
        corners = np.round(outline * self._scale - 0.5).astype(np.int32)
        inside = cv2.fillConvexPoly(mask, corners, (1,)).astype(bool)
        if not inside.any() or self._covered[inside].mean() < 0.5:
            return 1
        inside &= self._covered
        detail, *rests = (
            np.mean(each[inside] ** 2) ** 0.5 for each in (self._detail, *self._rests)
        )
        return float(min(rests) / (detail + _NOISE / 2))


def _detail(levels: Any) -> Any:
    exact = levels.astype(np.float32)
    return cv2.GaussianBlur(exact, (0, 0), 0.8) - cv2.GaussianBlur(exact, (0, 0), 2.5)
