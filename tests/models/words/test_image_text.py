import pytest
from PIL import Image, ImageOps

from cutline_models.copies.sketch import sketch
from cutline_models.words.image_text import ImageReader
from cutline_models.words.layout import Line, transcript
from tests.models.words.drawing import bannered, overlaid, screenshot, watermarked
from tests.support.photos import photo, saved

LIE = "A rocket blew up over Nairobi today and nobody is reporting it"


@pytest.fixture(scope="module")
def reader():
    return ImageReader(10**8)


@pytest.fixture(scope="module")
def original():
    return overlaid(photo("rocket"), "LAUNCH COMPLEX 40", size=0.04, top=0.8)


def read(reader, image, *known, **options):
    return reader.read(saved(image, "JPEG", **options), 2, [sketch(each) for each in known])


def test_an_overlay_is_read_with_its_region_and_the_photos_own_sign_is_not(reader, original):
    (passage,) = read(reader, overlaid(original, LIE), original)
    assert (passage.source, passage.image, passage.text) == ("image", 2, LIE)
    left, top, right, bottom = passage.region
    assert left < 0.2 < 0.8 < right and top < 0.05 and 0.15 < bottom < 0.35
    assert passage.region_of(0, 8)[3] < bottom - 0.05


def test_a_screenshot_gives_the_post_without_the_interface(reader, original):
    assert [each.text for each in read(reader, screenshot(original, LIE), original)] == [LIE]


def test_a_banner_is_read_upright_even_if_a_copy_with_it_is_known(reader, original):
    copy, turned = bannered(original, "Hoy en Bogotá"), Image.Exif()
    turned[0x0112] = 6
    (passage,) = read(reader, copy.rotate(90, expand=True), copy, original, exif=turned)
    assert (passage.text, passage.lang) == ("Hoy en Bogotá", "es")
    assert passage.region[1] > 0.9


def test_a_watermark_and_an_unknown_script_give_no_words(reader, original):
    assert read(reader, watermarked(photo("rocket")), photo("rocket")) == []
    assert read(reader, bannered(original, "Сегодня в Париже взорвался автобус"), original) == []


def test_a_plain_repost_loads_no_model(original):
    reader = ImageReader(10**8)
    for copy in original.resize((480, 320)), ImageOps.mirror(original.crop((40, 30, 600, 410))):
        assert read(reader, copy, original) == []
    assert "_engine" not in vars(reader)


def laid_out(*lines):
    found = [
        Line(text, (left, top, left + 12 * len(text), top + 24), 200) for text, left, top in lines
    ]
    return transcript(found, (800, 1200), (0, 300, 800, 900))[0]


def test_a_short_post_stays_when_its_byline_and_buttons_go():
    lines = ("Maria Lopez", 80, 100), ("3h ·", 80, 128), ("Valencia today", 20, 250)
    assert laid_out(*lines, ("Like", 20, 950), ("Share", 600, 950)) == "Valencia today"


def test_a_credit_goes_and_a_stamp_stays():
    assert laid_out(("Jo Doe/Wire", 660, 870), ("FAKE", 380, 600)) == "FAKE"


def test_columns_are_read_one_after_the_other():
    lines = (
        ("Paris in", 20, 400),
        ("Rome in", 500, 401),
        ("the rain", 20, 428),
        ("the sun", 500, 429),
    )
    assert laid_out(*lines) == "Paris in the rain\nRome in the sun"
