"""The first look in low resolution, on the default backbone."""

from dataclasses import replace

import pytest

from cutline.settings import load_settings
from cutline_models.detector import Detector
from cutline_models.messages import Prepared
from cutline_models.pixels.decoding import squares
from cutline_models.pixels.glance import GRID
from cutline_models.pixels.siglip import VisionTower
from tests.support.photos import photo

LAUNCH = "A rocket stands on the launch pad at Cape Canaveral"
FLOOD = "Rescuers evacuate residents by boat after floods hit Valencia"


@pytest.fixture(scope="module")
def detector():
    return Detector(load_settings(no_memory=True))


@pytest.fixture(scope="module")
def encoder(detector):
    return detector.encoder()


@pytest.fixture
def looks(monkeypatch):
    grids, look = [], VisionTower.__call__
    monkeypatch.setattr(
        VisionTower, "__call__", lambda *given: grids.append(given[2]) or look(*given)
    )
    return grids


def post(reader, name, text):
    (caption,) = reader.read([(text, None)])
    return Prepared(caption, {0: squares(photo(name), {256})})


def test_only_a_post_in_doubt_gets_a_full_look(detector, encoder, reader, looks):
    batch = [post(reader, "coffee", FLOOD), post(reader, "rocket", LAUNCH)]
    false, honest = (detector.ranker.weigh(each).score for each in encoder(batch))
    assert looks == [GRID, GRID, None]
    assert honest < 0.5 < detector.pipeline.threshold < false


def test_words_that_cannot_be_accused_get_no_full_look(detector, encoder, reader, looks):
    earnest = post(reader, "cat", FLOOD)
    passages = tuple(replace(each, earnest=-2) for each in earnest.caption.passages)
    (answers,) = encoder([replace(earnest, caption=replace(earnest.caption, passages=passages))])
    assert looks == [GRID]
    assert 0.5 < detector.ranker.weigh(answers).score < detector.pipeline.threshold


def test_a_low_threshold_and_training_always_take_a_full_look(detector):
    assert detector._glance()
    assert not Detector(load_settings(no_memory=True, threshold=0.6))._glance()
    assert not Detector(load_settings(), training=True)._glance()
