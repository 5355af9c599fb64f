import io
import itertools
import random

import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont, ImageOps

from cutline_models.copies import pdq
from cutline_models.copies.overlap import grey, locate, overlap
from cutline_models.copies.sketch import sketch, sketches
from tests.support import edits
from tests.support.photos import photo

NAMES = ["cat", "rocket", "astronaut", "coffee", "temple"]


def shared(new, known):
    """As the memory does: any part of the new image, against what was kept of the known one."""
    views, (kept, *_) = (sketches(Image.open(io.BytesIO(edits.jpeg(i)))) for i in (new, known))
    return next(filter(None, (overlap(view, kept) for view in views)), None)


@settings(max_examples=4)
@pytest.mark.parametrize("edit", edits.EDITS, ids=lambda edit: edit.__name__)
@given(st.sampled_from(NAMES), st.integers(0, 1000))
def test_an_edited_photo_is_a_copy_whichever_came_first(edit, name, seed):
    edited = edit(photo(name), random.Random(seed))
    assert shared(edited, photo(name))
    assert shared(photo(name), edited)


@pytest.mark.parametrize("edit", edits.EDITS[4:], ids=lambda edit: edit.__name__)
def test_two_photos_in_one_frame_are_not_copies(edit):
    framed = [edit(photo(name).resize((600, 400)), random.Random(0)) for name in NAMES[:3]]
    assert not any(shared(a, b) for a, b in itertools.combinations(framed, 2))


def test_a_photo_is_found_under_a_watermark_that_hides_half_its_detail():
    assert shared(photo("coffee"), edits.watermark(photo("coffee"), random.Random(432)))


def test_another_shot_of_the_same_scene_is_not_a_copy():
    left, right, _ = skimage.data.stereo_motorcycle()
    assert not shared(Image.fromarray(left), Image.fromarray(right))


def test_one_part_of_a_collage_is_a_copy_but_not_the_whole():
    collage = Image.new("RGB", (900, 300))
    for place, name in enumerate(["cat", "coffee"]):
        collage.paste(photo(name).resize((450, 300)), (450 * place, 0))
    assert not shared(photo("cat"), collage).is_whole
    assert shared(collage, photo("cat")).is_whole


def test_only_the_very_picture_is_the_same():
    cat, chance = photo("cat"), random.Random(0)
    assert shared(edits.resize(cat, chance), cat).is_same
    for edit in (edits.overlay, edits.banner, edits.crop):
        assert not shared(edit(cat, chance), cat).is_same
        assert not shared(cat, edit(cat, chance)).is_same


@pytest.mark.parametrize("paper", ["white", "black"])
def test_a_photo_is_located_on_a_card_in_a_screenshot(paper):
    page = Image.new("RGB", (600, 1300), "#c0c4cc")
    page.paste(paper, (20, 200, 580, 1000))
    page.paste(ImageOps.mirror(photo("coffee")).resize((480, 320)), (60, 500))
    known = sketch(photo("coffee"))
    corners = locate(page, known) @ [[540, 60], [500, 820], [1, 1]]
    assert pytest.approx(np.array([(0, 0), grey(known).shape[::-1]]), abs=2) == corners.T
    assert locate(page, sketch(photo("cat"))) is None


def test_each_of_two_photos_on_one_screen_is_found():
    page = Image.new("RGB", (600, 1300), "white")
    for name, top in (("cat", 100), ("temple", 800)):
        page.paste(photo(name).resize((540, 360)), (30, top))
    assert shared(page, photo("cat")).is_whole
    assert shared(page, photo("temple")).is_whole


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
    assert all(len(each.jpeg) < 30_000 for each in sketches(image))
    assert not shared(image, photo("cat"))
