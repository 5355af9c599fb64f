"""The ranking methods on made-up embeddings."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline_models.claims.claim import Caption, Claim, Passage
from cutline_models.decide import Decider
from cutline_models.messages import Answers, Case
from cutline_models.pixels import grades
from cutline_models.pixels.check import PixelCheck
from cutline_models.pixels.ranker import paper, rivals
from cutline_models.pixels.ranker.ranker import SHIPPED, Ranker
from cutline_models.pixels.ranker.terms import KINDS
from cutline_models.pixels.regions import REGIONS, locate
from cutline_schemas.post import Post
from cutline_schemas.verdict import Photo, Pipeline

RANKERS = [Ranker.load(path) for path in sorted(SHIPPED.glob("**/*.safetensors"))]
DEFAULTS = [ranker for ranker in RANKERS if ranker.card.method == "cutline"]
TEXT = "w" * 40


def made_up(width, seed, photos, claims, votes=None):
    random = np.random.default_rng(seed)

    def units(*shape):
        vectors = random.normal(size=(*shape, width))
        return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float16)

    made = tuple(
        Claim(KINDS[i % 5], "thing", ("dog",), f"x{i}", i == 3, (i, i + 1)) for i in range(claims)
    )
    caption = Caption(True, (Passage(TEXT, (0, 40)),), made)
    return Answers(
        caption, list(range(photos)), units(photos, len(REGIONS)), units(1), units(claims), votes
    )


def width_of(ranker):
    return len(ranker.tensors.get("mean_photo", range(8)))


def verdict(ranker, answers):
    pipeline = Pipeline(
        fingerprint="f",
        version="1",
        parser="p",
        backbone="b",
        answerer="a",
        ranker="r",
        threshold=0.9,
    )
    photos = [Photo(sha256=str(place)) for place in answers.indexes]
    case = Case(Post(id="p", text=TEXT, images=[{"path": "a"}] * len(photos)), photos, answers)
    return Decider([PixelCheck(ranker, 0.9)], pipeline).decide(case, datetime.now(UTC))


@given(st.sampled_from(RANKERS), st.integers(0, 1000), st.integers(1, 4), st.integers(1, 9))
def test_the_evidence_is_the_whole_computation(ranker, seed, photos, claims):
    result = verdict(ranker, made_up(width_of(ranker), seed, photos, claims))
    log_odds = (result.bias or 0) + sum(item.weight for item in result.evidence)
    assert (result.score or 0.5) == pytest.approx(1 / (1 + np.exp(-log_odds)))
    assert all(item.weight * (1 if item.answer == "no" else -1) >= 0 for item in result.evidence)
    assert (result.verdict == "out_of_context") == ((result.score or 0) > 0.9)


@given(st.sampled_from(DEFAULTS), st.integers(0, 1000), st.sampled_from(["time", "place"]))
def test_a_date_or_a_named_place_is_never_answered(ranker, seed, topic):
    answers = made_up(width_of(ranker), seed, 1, 5)
    named = replace(answers.caption.claims[0], names=frozenset({topic}))
    answers.claims[0] = answers.passages[0] = answers.photos[0, 0]
    caption = replace(answers.caption, claims=(named, *answers.caption.claims[1:]))
    result = verdict(ranker, replace(answers, caption=caption))
    assert named.question in [claim.question for claim in result.unverified]
    assert len(result.evidence) + len(result.unverified) == 6


@given(st.sampled_from(RANKERS), st.integers(0, 1000), st.sampled_from([(0.5, 9), (9, -1)]))
def test_a_caption_that_may_be_no_report_is_never_accused(ranker, seed, reading):
    answers = made_up(width_of(ranker), seed, 1, 3)
    caption = replace(answers.caption, passages=(Passage(TEXT, (0, 40), *reading),))
    result = verdict(ranker, replace(answers, caption=caption))
    assert result.verdict != "out_of_context"
    assert (result.verdict == "consistent") == (verdict(ranker, answers).verdict == "consistent")


def test_a_logo_is_not_accused():
    ranker = DEFAULTS[-1]
    logo = ranker.rival_prompts[rivals.PROMPTS.index("a photo of a logo")]
    answers = made_up(width_of(ranker), 0, 1, 3)
    answers.photos[:], answers.passages[:] = logo, -logo
    assert ranker.weigh(answers, gated=False).score > 0.99
    assert ranker.weigh(answers).score < 0.6


def test_only_a_grade_that_was_often_tried_and_usually_right_is_shown():
    trials = [({0: "yes, a", 1: "no, b"}, number < 2) for number in range(20)]
    record = grades.measure([*trials, ({0: "no, c"}, True)])
    assert record == {"yes, a": (18, 20), "no, b": (2, 20), "no, c": (1, 1)}
    assert grades.trusted(record) == {"yes, a"}


def test_a_region_is_given_only_if_it_stands_out():
    regions = np.full((len(REGIONS), 1), 0.1)
    assert locate(regions, np.ones(1)) is None
    regions[7] = 0.2
    assert locate(regions, np.ones(1)) == REGIONS[7]


@given(st.sampled_from(RANKERS), st.integers(0, 1000), st.integers(2, 20))
def test_one_more_photo_never_raises_the_score(ranker, seed, photos):
    album = made_up(width_of(ranker), seed, photos, 5)
    fewer = Answers(
        album.caption, album.indexes[:-1], album.photos[:-1], album.passages, album.claims
    )
    assert (verdict(ranker, album).score or 0) <= (verdict(ranker, fewer).score or 0) + 1e-5


@pytest.mark.parametrize("ranker", RANKERS, ids=lambda ranker: ranker.label)
def test_a_ranker_survives_its_file(ranker):
    copy = Ranker.from_bytes(ranker.to_bytes())
    assert (copy.label, copy.card) == (ranker.label, ranker.card)


def test_the_paper_votes_among_the_k_most_supportive_claims():
    # Query i is the i-th axis, and the classifier finds the later ones the more supportive.
    answers = made_up(3, 0, 1, 3, votes=np.array([[1.0, -1, -1]]))
    answers.photos[:], answers.claims[:] = 1, np.eye(3)
    weights = {
        "map_in": np.zeros((3, 1)),
        "map_in_bias": np.zeros(1),
        "map_out": np.zeros((1, 3)),
        "map_out_bias": np.ones(3),
        "classes": np.outer(
            [-1, 0.5, 1], [name in ("true_and_yes", "fake_and_no") for name in paper.CLASSES]
        ),
        "classes_bias": np.zeros(4),
        "top_k": np.array([2]),
    }
    assert paper.ranked_vote(weights, answers).claims.tolist() == [[0, 0.5, 0.5]]
    assert paper.vote(weights, answers).claims.sum() == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("topic", "term", "wanted"),
    [
        ("thing", "police dog", "a dog"),
        ("time", "july 2021", "summer"),
        ("thing", "fire alarm", None),
        ("person", "tiger", None),
    ],
)
def test_only_a_claim_of_the_thing_itself_has_rivals(topic, term, wanted):
    member = rivals.claimed(Claim("object", topic, (term,), term, False, (0, 1)))
    assert (member and member.name) == wanted


def test_a_family_that_was_often_wrong_or_seldom_tried_names_no_rival():
    assert [rivals.is_trusted(*record) for record in [(18, 20), (12, 20), (3, 3)]] == [
        True,
        False,
        False,
    ]
