"""The first look in low resolution, on the default backbone."""

import pytest

from cutline.settings import load_settings
from cutline_models.detector import Detector
from cutline_models.messages import Prepared
from cutline_models.pixels.decoding import squares
from cutline_models.pixels.glance import GRID
from cutline_models.pixels.siglip import VisionTower
from cutline_models.runtime.checkpoints import SMALL_BACKBONE
from tests.support.photos import photo

LAUNCH = "A rocket stands on the launch pad at Cape Canaveral"
FLOOD = "Rescuers evacuate residents by boat after floods hit Valencia"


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


def test_only_a_post_in_doubt_gets_a_full_look(reader, looks):
    detector = Detector(load_settings(no_memory=True))
    batch = [post(reader, "coffee", FLOOD), post(reader, "rocket", LAUNCH)]
    false, honest = (detector.ranker.weigh(each).score for each in detector.encoder()(batch))
    assert looks == [GRID, GRID, None]
    assert honest < 0.5 < detector.pipeline.threshold < false


def test_training_and_other_backbones_always_take_a_full_look():
    assert not Detector(load_settings(), training=True).glances
    assert not Detector(load_settings(backbone=SMALL_BACKBONE)).glances
