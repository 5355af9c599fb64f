import io
import random

import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont, ImageOps

from cutline_models.copies import pdq
from cutline_models.copies.overlap import overlap
from cutline_models.copies.sketch import sketch
from tests.support import edits
from tests.support.photos import photo

NAMES = ["cat", "rocket", "astronaut", "coffee", "temple"]


def shared(new, known):
    return overlap(*(sketch(Image.open(io.BytesIO(edits.jpeg(i)))) for i in (new, known)))


@settings(max_examples=10)
@pytest.mark.parametrize("edit", edits.EDITS, ids=lambda edit: edit.__name__)
@given(st.sampled_from(NAMES), st.integers(0, 1000))
def test_an_edited_photo_is_a_copy_whichever_came_first(edit, name, seed):
    edited = edit(photo(name), random.Random(seed))
    assert shared(edited, photo(name))
    assert shared(photo(name), edited)


@pytest.mark.parametrize("edit", [edits.border, edits.banner, edits.screenshot])
def test_two_photos_in_one_frame_are_not_copies(edit):
    framed = [edit(photo(name).resize((600, 400)), random.Random(0)) for name in NAMES]
    assert not any(shared(a, b) for a in framed for b in framed if a is not b)


def test_another_shot_of_the_same_scene_is_not_a_copy():
    left, right, _ = skimage.data.stereo_motorcycle()
    assert not shared(Image.fromarray(left), Image.fromarray(right))


def test_one_part_of_a_collage_is_a_copy_but_not_the_whole():
    collage = Image.new("RGB", (900, 300))
    for place, name in enumerate(["cat", "coffee"]):
        collage.paste(photo(name).resize((450, 300)), (450 * place, 0))
    assert not shared(photo("cat"), collage).is_whole
    assert shared(collage, photo("cat")).is_whole


def test_a_logo_is_a_graphic_and_a_photo_on_a_wide_margin_is_not():
    logo = Image.new("RGB", (400, 400), "white")
    ImageDraw.Draw(logo).ellipse((60, 60, 340, 340), "darkred")
    ImageDraw.Draw(logo).text((105, 165), "NEWS", "white", ImageFont.load_default(70))
    assert sketch(Image.open(io.BytesIO(edits.jpeg(logo)))).graphic
    assert not any(sketch(ImageOps.expand(photo(name), 300, "white")).graphic for name in NAMES)


def test_the_hash_is_that_of_metas_own_code():
    """The expected value is from the pdqhash package."""
    assert (
        pdq.pdq(skimage.data.camera()).hex()
        == "dc9c9d3b746978f888f40ce6e5c3f70f7266623e8d989cb99f21f2010841e1c7"
    )


@settings(max_examples=30)
@given(st.integers(16, 900), st.integers(16, 900), st.integers(2, 60), st.integers(0, 99))
def test_any_shape_can_be_sketched_and_compared(width, height, grain, seed):
    noise = np.random.default_rng(seed).integers(0, 256, (grain, grain, 3), np.uint8)
    image = Image.fromarray(noise).resize((width, height))
    assert len(sketch(image).jpeg) < 30_000
    assert not shared(image, photo("cat"))
