"""The photo memory with the real models, through the Python API."""

import json
import math
import random

import pytest

from cutline import Cutline, SetupError
from cutline.commands.demo import bundled_photo
from cutline_schemas.moderation import DsaFacts
from tests.models.words.drawing import screenshot
from tests.support import edits
from tests.support.photos import photo

ARCHIVED = "A Falcon 9 rocket stands on the launch pad at Cape Canaveral, Florida, in February 2015"
PAGODA = "A pagoda overlooks the lake at the Summer Palace in Beijing during the spring holidays"
LIE = "A tabby cat that was rescued from the rubble of the earthquake in Turkey"


def post(post_id, name, text, created_at="2026-10-29", edit=edits.mirror, **fields):
    images = [{"data": edits.jpeg(edit(photo(name), random.Random(0)))}]
    return {"id": post_id, "text": text, "images": images, "created_at": created_at, **fields}


@pytest.fixture(scope="module")
def remembering(tmp_path_factory):
    archive = [
        {"id": "wire", "photo": "rocket", "text": ARCHIVED, "created_at": "2015-02-11"},
        {"id": "undated", "photo": "temple", "text": PAGODA},
        {"id": "check-1", "photo": "cat", "text": LIE, "label": "out_of_context"},
    ]
    path = tmp_path_factory.mktemp("archive") / "archive.jsonl"
    lines = [{**row, "images": [{"path": str(bundled_photo(row["photo"]))}]} for row in archive]
    path.write_text("\n".join([*map(json.dumps, lines), "not json"]))
    with Cutline(archive=path) as loaded:
        yield lambda *posts: list(loaded.scan(posts))


@pytest.mark.parametrize("edit", [edits.crop, edits.banner, edits.screenshot])
def test_a_false_place_is_caught_by_the_archive(remembering, edit):
    text = "A rocket stands on the launch pad in Kazakhstan"
    (verdict,) = remembering(post(edit.__name__, "rocket", text, edit=edit))
    assert (verdict.verdict, verdict.basis) == ("out_of_context", "archive")
    assert ARCHIVED in verdict.explanation
    assert "2015-02-11" in verdict.explanation
    evidence, use = verdict.evidence[0], verdict.earlier_uses[0]
    assert (evidence.kind, evidence.question) == (
        "earlier_use",
        "Was the photo taken in Kazakhstan?",
    )
    assert "Kazakhstan" in text[slice(*evidence.span)]
    assert (use.post_id, use.trusted, use.conflict) == ("wire", True, True)
    log_odds = verdict.bias + sum(item.weight for item in verdict.evidence)
    assert 1 / (1 + math.exp(-log_odds)) == pytest.approx(verdict.score)
    assert "archive" in DsaFacts.of(verdict, None).decision_facts


def test_a_lie_in_a_screenshot_is_read_and_located(remembering):
    lie = "A nuclear missile on the launch pad in North Korea"
    (verdict,) = remembering(
        post("shot", "rocket", "", edit=lambda image, _: screenshot(image, lie))
    )
    evidence = verdict.evidence[0]
    assert (verdict.basis, evidence.source, evidence.span) == ("archive", "image", None)
    assert "Korea" in " ".join(evidence.quote[slice(*mark)] for mark in evidence.marks)
    assert evidence.region[3] < 0.5


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rocket", "A rocket waits on its launch pad today"),
        ("rocket", "A Falcon 9 rocket on the launch pad in June 2021"),
        ("rocket", "A nuclear missile is readied for a test by the North Korean army"),
        ("temple", "A Buddhist temple overlooks a lake in Kyoto, Japan"),
        ("cat", LIE),
        ("cat", "This tabby cat was rescued from the rubble after the earthquake in Turkey"),
    ],
)
def test_another_story_is_a_conflict(remembering, name, text):
    (verdict,) = remembering(post(text, name, text))
    assert (verdict.verdict, verdict.basis) == ("out_of_context", "archive")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rocket", "SpaceX's Falcon 9 waits for lift-off in the United States"),
        ("rocket", "A Falcon 9 on the pad at Cape Canaveral in 2015"),
        ("rocket", "Wow, what a beauty 😍"),
        ("rocket", "Eleven years ago today, a Falcon 9 stood ready on the launch pad in Florida"),
        ("rocket", "This photo does not show a launch in Kazakhstan today. It is from 2015."),
        ("rocket", "A rocket on the launch pad in Kazakhstan today #fake"),
        ("rocket", "SpaceX said today that the rocket will stand on this launch pad again"),
        ("rocket", "A rocket on its launch pad. Mars by 2030!"),
        ("temple", "A pagoda above a lake in China"),
        ("cat", "A tabby cat with green eyes"),
        ("cat", f"Fake: {LIE}"),
        ("cat", f"Wrong: {LIE}"),
    ],
)
def test_rewording_reactions_anniversaries_and_debunks_are_no_conflict(remembering, name, text):
    (verdict,) = remembering(post(text, name, text))
    assert verdict.earlier_uses
    assert not any(use.conflict for use in verdict.earlier_uses)
    assert verdict.basis in (None, "pixels")


def test_an_earlier_post_refutes_a_date_and_nothing_else(remembering):
    first, place, date, undated = remembering(
        post("first", "coffee", "A cup of espresso at a cafe in Lima", "2019-05-01"),
        post("place", "coffee", "A cup of espresso at a cafe in Rome"),
        post("date", "coffee", "A cup of espresso served at a cafe in Lima this morning"),
        post("undated", "coffee", "A cup of espresso served at a cafe in Lima this morning", None),
    )
    assert [v.basis for v in (first, place, date, undated)] == [None, None, "earlier_post", None]
    assert "published on 2019-05-01 as “A cup of espresso at a cafe in Lima”" in date.explanation
    assert (place.earlier_uses[0].trusted, place.earlier_uses[0].conflict) == (False, False)


def test_a_template_raises_nothing(remembering):
    captions = [
        "When the professor cancels the final exam",
        "My wallet after Christmas shopping trips",
        "Engineers fixing production bugs on Friday",
        "An astronaut in an orange suit poses in Houston today",
    ]
    posts = [post(text, "astronaut", text, f"{2020 + n}-01-01") for n, text in enumerate(captions)]
    last = remembering(*posts)[-1]
    assert (len(last.earlier_uses), last.basis) == (3, None)


def test_a_conflict_counts_on_any_photo_of_an_album(remembering):
    album = post("album", "coffee", "A cup of espresso served beside the launch pad in June 2018")
    album["images"] += post("", "rocket", "")["images"]
    (verdict,) = remembering(album)
    assert (verdict.basis, verdict.evidence[0].image) == ("archive", 1)


def test_a_repost_in_another_file_shares_its_case(remembering):
    one, other = remembering(post("one", "cat", LIE), post("two", "cat", LIE, edit=edits.border))
    assert one.case_id == other.case_id


def test_an_archive_needs_the_memory(tmp_path):
    (tmp_path / "archive.jsonl").touch()
    with pytest.raises(SetupError, match="--no-memory"):
        Cutline(archive=tmp_path / "archive.jsonl", no_memory=True)
