"""The claim encoder: its packing, its training, and the one that ships."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline_models.errors import SetupError
from cutline_models.pixels.claim_encoder import find_student
from cutline_models.pixels.siglip import Siglip
from cutline_models.pixels.siglip_text import CLOSERS, OPENING, _pack
from cutline_models.runtime.checkpoints import DEFAULT_BACKBONE, SMALL_BACKBONE, label_of, locate
from cutline_models.runtime.device import Device
from tests.cutline.test_cli import run
from tests.support.cluster import ROOT

PROMPTS = [
    "a photo of a tabby cat",
    "a photo taken in valencia",
    "a photo of firefighters battling a wildfire",
    "a photo of a rocket",
    "a photo taken at night",
    "a photo of angela merkel",
]


@given(st.lists(st.lists(st.integers(1, 99), min_size=3, max_size=64), min_size=1, max_size=30))
def test_packed_texts_keep_their_tokens_and_share_none(texts):
    ids, places, owners, ends = _pack(texts, 64)
    for index, text in enumerate(texts):
        own = owners == index + 1
        assert ids[own][:-CLOSERS].tolist() == text[OPENING:]
        assert places[own].tolist() == [*range(OPENING, len(text)), 64, 65]
        assert (np.flatnonzero(own)[-1], own.any(1).sum()) == (ends[index], 1)


def test_a_student_learns_and_serves_only_its_own_backbone(tmp_path):
    captions, out = ROOT / "models/cutline_models/training/descriptions.txt", tmp_path / "student"
    (tmp_path / "captions.txt").write_text("\r\n".join(captions.read_text().splitlines()[:60]))
    result = run("distil", tmp_path / "captions.txt", "--out", out, "--backbone", SMALL_BACKBONE)
    assert result.returncode == 0, result.stderr
    siglip = Siglip(
        locate(SMALL_BACKBONE), Device(), find_student(str(out), label_of(SMALL_BACKBONE)).path
    )
    assert any(
        value.abs().max() > 0 for name, value in siglip._student.items() if name.endswith(".up")
    )
    assert (siglip.embed_claims(PROMPTS).astype(float) * siglip.embed_texts(PROMPTS)).sum(
        1
    ).mean() > 0.75
    with pytest.raises(SetupError, match="was distilled from"):
        find_student(str(out), label_of(DEFAULT_BACKBONE))


def test_a_file_that_is_no_student_is_refused():
    with pytest.raises(SetupError, match="--claim-encoder is auto, exact or a file"):
        find_student(__file__, "any@1")
