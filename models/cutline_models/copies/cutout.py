"""Finds the photos inside a screenshot, a frame or a collage.

An app's page is a few flat colours, which run clear across it between the lines of text. A photo is
a large solid block of anything else.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

AREA = 200 * 200
"""Of the copy that is searched, in pixels."""
PAGE_COLOURS = 3
TOLERANCE = 5
LEAST_AREA = 0.05
"""The share of the image that a photo takes at least. An avatar or an emoji takes less."""
MOST_AREA = 0.8
"""A frame that leaves more than this hides nothing, and stays."""
MOST_PANELS = 4
_STROKE = np.ones((5, 5), np.uint8)
"""Wider than the strokes of letters."""


def cutouts(image: Image.Image) -> list[Box]:
    """The main photo first, then any others. A plain photo has none."""
    boxes = _blocks(image, (0, 0, *image.size))
    if len(boxes) == 1:  # It may be a card on the page, with the photo on the card.
        boxes = _blocks(image, boxes[0]) or boxes
    if len(boxes) > 1:
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        collage = min(lefts), min(tops), max(rights), max(bottoms)
        if sum(map(_area, boxes)) > 0.8 * _area(collage):
            return [collage, *boxes]
    return boxes


def _blocks(image: Image.Image, within: Box) -> list[Box]:
    """The solid blocks that stand out from the page, largest first."""
    step = max((_area(within) / AREA) ** 0.5, 1)
    width, height = within[2] - within[0], within[3] - within[1]
    size = max(round(width / step), 1), max(round(height / step), 1)
    # Single pixels and not averages, so that the page shows between the letters.
    page = _page(np.asarray(image.resize(size, Image.Resampling.NEAREST, within)))
    if page is None:
        return []
    solid = cv2.morphologyEx((~page).view(np.uint8), cv2.MORPH_OPEN, _STROKE)
    boxes = []
    for left, top, across, down, _ in cv2.connectedComponentsWithStats(solid)[2][1:].tolist():
        if across * down >= LEAST_AREA * page.size and 0.25 < across / down < 4:
            x, y = width / size[0], height / size[1]
            corners = np.array([left * x, top * y, (left + across) * x, (top + down) * y])
            box = corners.round().astype(int) + within[:2] * 2
            boxes.append((int(box[0]), int(box[1]), int(box[2]), int(box[3])))
    boxes.sort(key=_area, reverse=True)
    return [] if boxes and _area(boxes[0]) > MOST_AREA * width * height else boxes[:MOST_PANELS]


def _page(pixels: NDArray[np.uint8]) -> NDArray[np.bool_] | None:
    """Where the page shows: the plain rows and columns, and their commonest colours anywhere."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.int16)
    middle = grey.shape[0] // 2, grey.shape[1] // 2
    rows = (np.abs(grey - grey[:, middle[1], None]) <= 3).mean(1) > 0.96
    columns = (np.abs(grey - grey[middle[0]]) <= 3).mean(0) > 0.96
    colours = np.concatenate([pixels[rows, middle[1]], pixels[middle[0], columns]]).astype(int)
    if not len(colours):
        return None
    page: NDArray[np.bool_] = rows[:, None] | columns
    for _ in range(PAGE_COLOURS):
        if len(colours) < 4:
            break
        distinct, counts = np.unique(colours, axis=0, return_counts=True)
        colour = distinct[counts.argmax()]
        page |= cv2.inRange(pixels, colour - TOLERANCE, colour + TOLERANCE) > 0
        colours = colours[np.abs(colours - colour).max(1) > TOLERANCE]
    return page


def _area(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])
