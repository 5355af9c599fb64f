"""Finds the photos inside a screenshot, a frame or a collage.

An app's page is a few flat colours, which run clear across it between the lines of text. A photo is
a large solid block of anything else.
"""

from typing import Any, cast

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
    """The parts of an image that may be a known photo, the whole among them. The main one is first.

    Only a block with a straight edge can be the main one. A ragged block may be a night scene on a
    black page, but as well the one bright thing in a night scene.
    """
    whole = (0, 0, *image.size)
    framed, ragged = _blocks(image, whole)
    outer = [whole]
    if len(framed) == 1 and (inner := _blocks(image, framed[0])[0]):  # A card, with a photo on it.
        framed, outer = inner, [*framed, whole]
    if len(framed) > 1 and sum(map(_area, framed)) > 0.8 * _area(collage := _around(framed)):
        framed = [collage, *framed]
    loose = [_around(ragged)] if ragged else []
    boxes = [
        whole if _area(box) > MOST_AREA * _area(whole) else box for box in framed + outer + loose
    ]
    return list(dict.fromkeys(boxes))


def _blocks(image: Image.Image, within: Box) -> tuple[list[Box], list[Box]]:
    """The solid blocks that stand out from the page, largest first: framed ones and ragged ones."""
    step = max((_area(within) / AREA) ** 0.5, 1)
    width, height = within[2] - within[0], within[3] - within[1]
    size = max(round(width / step), 1), max(round(height / step), 1)
    # Single pixels and not averages, so that the page shows between the letters.
    page = _page(np.asarray(image.resize(size, Image.Resampling.NEAREST, within)))
    if page is None:
        return [], []
    solid = cv2.morphologyEx((~page).view(np.uint8), cv2.MORPH_OPEN, _STROKE)
    blocks = cv2.connectedComponentsWithStats(solid)[2][1:].tolist()
    framed: list[Box] = []
    ragged: list[Box] = []
    for left, top, across, down, _ in sorted(blocks, key=lambda each: -each[2] * each[3]):
        if across * down > MOST_AREA * page.size:
            break
        if across * down >= LEAST_AREA * page.size and 0.25 < across / down < 4:
            found = left, top, left + across, top + down
            corners = np.multiply(found, (width / size[0], height / size[1]) * 2) + within[:2] * 2
            box = cast(Box, tuple(map(round, corners.tolist())))
            (framed if _has_straight_edge(solid, found) else ragged).append(box)
    return framed[:MOST_PANELS], ragged


def _has_straight_edge(solid: Any, box: Box) -> bool:
    """The image's own edges do not count."""
    left, top, right, bottom = box
    inside = solid[top:bottom, left:right]
    edges = inside[:, 1], inside[1], inside[:, -2], inside[-2]
    limits = 0, 0, *solid.shape[::-1]
    return any(
        edge.mean() > 0.85 and at != limit
        for edge, at, limit in zip(edges, box, limits, strict=True)
    )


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


def _around(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
