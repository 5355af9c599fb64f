import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cutline_models.errors import BadInput
from cutline_models.pixels.decoding import squares, viewed
from tests.support.photos import photo, saved

CAT = photo("cat")
TURNS = Image.Transpose
STORED_AS = {
    2: TURNS.FLIP_LEFT_RIGHT,
    3: TURNS.ROTATE_180,
    4: TURNS.FLIP_TOP_BOTTOM,
    5: TURNS.TRANSPOSE,
    6: TURNS.ROTATE_90,
    7: TURNS.TRANSVERSE,
    8: TURNS.ROTATE_270,
}


def pixels(data, max_pixels=110_000_000):
    image = viewed(data, 224, max_pixels)
    return image and squares(image, {224})[224].astype(float)


def distance(data, clean=CAT):
    return np.abs(pixels(data) - pixels(saved(clean))).mean()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_turned_upright(format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = CAT.transpose(STORED_AS[orientation]) if orientation > 1 else CAT
    options = {"enc_params": {"preset": "ultrafast"}} if format == "HEIF" else {"speed": 10}
    assert distance(saved(stored, format, exif=exif.tobytes(), **options)) < 4


@pytest.mark.parametrize(
    ("mode", "format"),
    [("CMYK", "JPEG"), ("P", "PNG"), ("P", "GIF"), ("RGBA", "WEBP"), ("RGB", "BMP")],
)
def test_every_colour_mode_looks_like_the_clean_photo(mode, format):
    assert distance(saved(CAT.quantize() if mode == "P" else CAT.convert(mode), format)) < 4


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_sixteen_bits_are_scaled_and_not_clipped(format):
    grey = CAT.convert("L")
    assert (
        distance(saved(Image.fromarray(np.asarray(grey).astype(np.uint16) * 257), format), grey)
        == 0
    )


def test_noise_under_transparent_pixels_is_not_seen():
    layer = np.array(CAT.convert("RGBA"))
    layer[:, :200] = 0
    noisy = layer.copy()
    noisy[:, :200, :3] = np.random.default_rng(0).integers(0, 256, (CAT.height, 200, 3))
    assert distance(saved(Image.fromarray(noisy)), Image.fromarray(layer)) == 0


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG"])
def test_an_animation_is_judged_by_its_first_frame_that_shows_something(format):
    blank = Image.new("RGB", CAT.size, "white")
    assert distance(saved(blank, format, save_all=True, append_images=[CAT])) < 4


def test_fifty_megapixels_look_like_the_small_photo():
    assert distance(saved(CAT.resize((8660, 5774), Image.Resampling.BILINEAR), "JPEG")) < 3


@pytest.mark.parametrize(
    "image",
    [CAT.resize((1, 1)), CAT.resize((2000, 3)), CAT.resize((3, 900)), Image.new("RGB", (640, 480))],
)
def test_a_speck_a_strip_and_a_blank_show_nothing(image):
    assert pixels(saved(image)) is None


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_a_bomb_is_refused_from_its_header(side):
    small = saved(Image.new("L", (32, 32)))
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    with pytest.raises(BadInput, match="110,000,000 pixels") as refusal:
        pixels(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])
    assert refusal.value.cause == "image_too_large"


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (saved(CAT, "JPEG")[:5000], "truncated"),
        (saved(CAT)[:5000], "damaged"),
        (b"<!DOCTYPE html><title>404</title>", "HTML"),
        (b"", "empty"),
        (saved(CAT, "EPS"), "another kind"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_cause(data, said):
    with pytest.raises(BadInput, match=said) as refusal:
        pixels(data)
    assert refusal.value.cause == "image_unreadable"


SMALL = [saved(CAT.resize((40, 30)), format) for format in ("JPEG", "PNG", "GIF", "WEBP", "BMP")]


@given(st.sampled_from(SMALL), st.integers(0, 300), st.binary(min_size=1, max_size=8))
def test_damage_anywhere_gives_pixels_or_a_cause(data, place, damage):
    try:
        result = pixels(data[:place] + damage + data[place + len(damage) :], 1_000_000)
    except BadInput as error:
        assert error.cause in ("image_unreadable", "image_too_large")
    else:
        assert result is None or result.shape == (224, 224, 3)
