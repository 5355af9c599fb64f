"""Harmless inputs for each stage. A stage that fails on one of these is itself at fault."""

import io
import uuid
from collections.abc import Sequence

import numpy as np
from PIL import Image

from cutline_models.claims.claim import Caption, Claim, Passage
from cutline_models.copies.messages import Sketch
from cutline_models.messages import Answers, Case, Prepared, Upload
from cutline_schemas.post import Post

CAPTION = "A boat on a lake"


def photo() -> bytes:
    return _jpeg(Image.linear_gradient("L"))


def _jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG")
    return file.getvalue()


def upload() -> Upload:
    return Upload(CAPTION, None, [photo()])


def prepared(sides: set[int], sketching: bool = False) -> Prepared:
    """New each time, so that no cache can answer in the device's place."""
    noise = np.random.default_rng()
    grey = _jpeg(Image.fromarray(noise.integers(0, 256, (32, 32), np.uint8)))
    pixels = {side: noise.integers(0, 256, (side, side, 3), np.uint8) for side in sides}
    claim = Claim("object", "thing", ("boat",), "a boat", False, (0, 0))
    words = Caption(True, (Passage(uuid.uuid4().hex, (0, 0)),), (claim,))
    sketches = {0: [Sketch(b"", grey, b"")]} if sketching else {}
    return Prepared(words if sides else Caption(True, ()), {0: pixels}, sketches)


def case() -> Case:
    return Case(Post(id="probe"), [], Answers.unasked(Prepared(Caption(True, ()), {})))


def texts(wanted: Sequence[str]) -> Prepared:
    return Prepared(Caption(True, tuple(Passage(text, (0, 0)) for text in wanted)), {})
