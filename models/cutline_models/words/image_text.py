"""Reads the words that were written on a known photo, or around it in a screenshot."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from cutline_models.copies.messages import Sketch
from cutline_models.pixels.decoding import viewed
from cutline_models.runtime.cache import RecentCache
from cutline_models.words.additions import Additions
from cutline_models.words.layout import Line, transcript
from cutline_models.words.passages import Lines, Passage, split

SIDE = 1600
"""Pixels along the longer side, at which lines are read."""
SEARCH_AREA = 640 * 640
"""Pixels in which lines are looked for."""
MOST_CHARACTERS = 1200
"""About how many are read. This bounds the cost of a page of text."""
MOST_SKETCHES = 3
LEAST_CONFIDENCE = 0.8


class ImageReader:
    """The models come with RapidOCR's package, load on first use, and run on one CPU thread."""

    def __init__(self, max_pixels: int) -> None:
        self._max_pixels = max_pixels
        self._read: RecentCache[tuple[str, Lines]] = RecentCache(2000)

    def read(
        self, file: bytes, image: int, known: Sequence[Sketch], lang: str | None = None
    ) -> list[Passage]:
        """The words in a post's photo that its earlier sketches lack, in reading order."""
        known = list(dict.fromkeys(known))[:MOST_SKETCHES]
        key = hashlib.sha256(b"".join([file, *(each.jpeg for each in known)])).hexdigest()
        if (found := self._read.get(key)) is None:
            found = self._transcribe(file, known)
            self._read.update({key: found})
        return split(found[0], lang, "image", image, found[1])

    def _transcribe(self, file: bytes, known: list[Sketch]) -> tuple[str, Lines]:
        picture = viewed(file, SIDE // 4, self._max_pixels)
        if picture is None:
            return "", ()
        picture.thumbnail((SIDE, SIDE))
        additions = Additions(picture, known)
        if not additions.any():
            return "", ()
        outlines = [each for each in self._outlines(picture) if additions.has(each)]
        pixels = np.ascontiguousarray(np.asarray(picture)[..., ::-1])
        lines = (self._line(pixels, each) for each in _affordable(outlines))
        return transcript([line for line in lines if line], picture.size, additions.photo)

    def _outlines(self, picture: Image.Image) -> list[Any]:
        """The four corners of each line of text."""
        scale = min((SEARCH_AREA / (picture.width * picture.height)) ** 0.5, 1.5)
        width, height = (max(round(side * scale / 32), 1) * 32 for side in picture.size)
        small = picture.resize((width, height), Image.Resampling.BILINEAR)
        boxes = getattr(self._engine(small, use_det=True, use_rec=False), "boxes", None)
        return [] if boxes is None else list(boxes * np.divide(picture.size, small.size))

    def _line(self, pixels: Any, outline: Any) -> Line | None:
        from rapidocr.utils.process_img import get_rotate_crop_image

        strip = get_rotate_crop_image(pixels, outline.astype(np.float32))
        read = self._engine(strip, use_det=False, use_rec=True)
        if not read.txts or read.scores[0] < LEAST_CONFIDENCE or not read.txts[0].strip():
            return None
        darkest, lightest = np.percentile(strip.mean(2), [2, 98])
        box = *outline.min(0).tolist(), *outline.max(0).tolist()
        return Line(read.txts[0].strip(), box, float(lightest - darkest), read.scores[0])

    @cached_property
    def _engine(self) -> Any:
        from rapidocr import RapidOCR

        return RapidOCR(
            params={
                "Global.log_level": "error",
                "Global.use_cls": False,
                "Global.use_preprocess_img": False,
                "Global.use_vertical_padding": False,
                "Det.limit_type": "max",
                "Det.limit_side_len": 2 * SIDE,
                "EngineConfig.onnxruntime.intra_op_num_threads": 1,
                "EngineConfig.onnxruntime.inter_op_num_threads": 1,
            }
        )


def _affordable(outlines: list[Any]) -> list[Any]:
    """The tallest lines that fit the budget. A letter's width is a third of a line's height."""
    sizes = [np.linalg.norm(each[[1, 3]] - each[0], axis=1) for each in outlines]
    kept, spent = [], 0.0
    for at in sorted(range(len(sizes)), key=lambda at: -sizes[at].min()):
        short, long = sorted(sizes[at])
        cost = max(3 * long / max(short, 1), 20)
        if short >= 6 and spent + cost <= MOST_CHARACTERS:
            kept.append(outlines[at])
            spent += cost
    return kept
