"""From an uploaded file to the upright RGB pixels that a viewer sees."""

import io
import warnings
from collections.abc import Iterable

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from cutline_models.errors import BadInput

Pixels = dict[int, NDArray[np.uint8]]
"""A photo as squares, by the side that each model wants."""

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "BMP", "TIFF")
MIN_SIDE = 16
MAX_FRAMES = 50

pillow_heif.register_heif_opener()


def decode(data: bytes, sides: Iterable[int], max_pixels: int) -> Pixels | None:
    """None for a file that is sound but shows nothing: a blank, a tracking pixel, a thin strip."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow's, on size and on damaged metadata
            return _decode(data, sorted(sides), max_pixels)
    except Image.DecompressionBombError:
        raise BadInput("image_too_large", f"has more than {max_pixels:,} pixels") from None
    except UnidentifiedImageError:
        page = data[:512].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
        what = "an HTML or XML document" if page else "of another kind" if data else "empty"
        message = f"is not a {', '.join(FORMATS)} image: the file is {what}"
        raise BadInput("image_unreadable", message) from None
    except Exception as error:  # Pillow's decoders raise errors of many kinds.
        raise BadInput("image_unreadable", f"is damaged: {error}") from None


def _decode(data: bytes, sides: list[int], max_pixels: int) -> Pixels | None:
    image = Image.open(io.BytesIO(data), formats=FORMATS)
    if min(image.size) < MIN_SIDE:
        return None
    # A JPEG decodes several times faster at a fraction of its size.
    size = image.size
    image.draft(None, (2 * sides[-1], 2 * sides[-1]))
    decoded = 0
    for number, frame in enumerate(ImageSequence.Iterator(image)):
        decoded += max(size[0] * size[1], frame.width * frame.height)
        if decoded > max_pixels and not number:
            raise Image.DecompressionBombError
        if decoded > max_pixels or number == MAX_FRAMES:
            break
        visible = _visible(ImageOps.exif_transpose(frame))
        squares = {
            side: np.asarray(
                visible.resize((side, side), Image.Resampling.BILINEAR, reducing_gap=3)
            )
            for side in sides
        }
        if squares[sides[0]][::2, ::2].std(axis=(0, 1)).max() > 2:
            return squares
    return None


def _visible(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        levels = np.asarray(image, dtype=np.float32)
        white = next((top for top in (1, 255) if levels.max() <= top), 65535)
        image = Image.fromarray(np.clip(levels * (255 / white) + 0.5, 0, 255).astype(np.uint8))
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    layer = image.convert("RGBA")
    page = Image.new("RGB", layer.size, "white")
    page.paste(layer, mask=layer)
    return page
