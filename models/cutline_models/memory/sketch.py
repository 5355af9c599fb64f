"""What the memory keeps of a photo's pixels: enough to tell whether another is a copy of it."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from cutline_models.memory.pdq import pdq

AREA = 160 * 160


@dataclass(frozen=True)
class Sketch:
    pdq: bytes
    jpeg: bytes
    """Small and grey, in the photo's own proportions."""
    graphic: bool = False
    """A few flat tones, as in a logo or a card of text. It shows no event, and is not kept."""


def sketch(image: Image.Image) -> Sketch:
    scale = (AREA / (image.width * image.height)) ** 0.5
    size = [min(max(round(side * scale), 32), 800) for side in image.size]
    grey = image.convert("L").resize((size[0], size[1]), Image.Resampling.BICUBIC, reducing_gap=2)
    file = io.BytesIO()
    grey.save(file, "JPEG", quality=50, optimize=True, comment=b"")
    return Sketch(pdq(np.asarray(grey)), file.getvalue(), _is_graphic(image))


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
