"""Decodes an uploaded file into the upright RGB pixels that a viewer sees."""

import io
import warnings
from collections.abc import Collection

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, ImageSequence, ImageStat, UnidentifiedImageError

from cutline_models.errors import BadInput
from cutline_models.messages import Pixels

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "BMP", "TIFF")
MIN_SIDE = 16
MAX_FRAMES = 50

pillow_heif.register_heif_opener()


def squares(image: Image.Image, sides: Collection[int]) -> Pixels:
    bilinear = Image.Resampling.BILINEAR
    return {
        side: np.asarray(image.resize((side, side), bilinear, reducing_gap=3)) for side in sides
    }


def viewed(data: bytes, side: int, max_pixels: int) -> Image.Image | None:
    """The first frame that shows something, decoded finely enough for a square of `side`.

    None for a file that is sound but shows nothing: a blank, a tracking pixel, a thin strip.
    """
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow's, on size and on damaged metadata
            return _first_frame(data, side, max_pixels)
    except Image.DecompressionBombError:
        raise BadInput("image_too_large", f"has more than {max_pixels:,} pixels") from None
    except UnidentifiedImageError:
        page = data[:512].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
        what = "an HTML or XML document" if page else "of another kind" if data else "empty"
        message = f"is not a {', '.join(FORMATS)} image: the file is {what}"
        raise BadInput("image_unreadable", message) from None
    except Exception as error:  # Pillow's decoders raise errors of many kinds.
        raise BadInput("image_unreadable", f"is damaged: {error}") from None


def _first_frame(data: bytes, side: int, max_pixels: int) -> Image.Image | None:
    image = Image.open(io.BytesIO(data), formats=FORMATS)
    if min(image.size) < MIN_SIDE:
        return None
    # A JPEG decodes several times faster at a fraction of its size.
    size = image.size
    image.draft(None, (2 * side, 2 * side))
    decoded = 0
    for number, frame in enumerate(ImageSequence.Iterator(image)):
        decoded += max(size[0] * size[1], frame.width * frame.height)
        if decoded > max_pixels and not number:
            raise Image.DecompressionBombError
        if decoded > max_pixels or number == MAX_FRAMES:
            break
        visible = _visible(ImageOps.exif_transpose(frame))
        if max(ImageStat.Stat(visible.resize((96, 96), Image.Resampling.NEAREST)).stddev) > 2:
            return visible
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
