"""The default detector on its real weights, through the Python API."""

import asyncio
import json
import math
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest
from PIL import Image

from cutline import BadInput, Cutline, DeadLetter, Post, SetupError
from cutline.commands.demo import bundled_photo
from cutline_streams.audit.comparison import TOLERANCE
from tests.support.cluster import ROOT
from tests.support.photos import photo, saved

CAT, ROCKET = bundled_photo("cat"), bundled_photo("rocket")
TRUE = "A rocket stands on the launch pad at Cape Canaveral"
FALSE = "Floods sweep away cars in Valencia today"


def test_a_false_caption_is_accused_with_evidence_that_adds_up(cutline):
    verdict = cutline.check(ROCKET, FALSE)
    assert (verdict.verdict, verdict.basis, verdict.reason) == ("out_of_context", "pixels", None)
    weights = [item.weight for item in verdict.evidence]
    assert verdict.bias + sum(weights) == pytest.approx(
        math.log(verdict.score / (1 - verdict.score))
    )
    assert weights == sorted(weights, key=abs, reverse=True)
    assert all((item.weight > 0) == (item.answer == "no") for item in verdict.evidence)
    question = "Is the photo about floods sweeping away cars?"
    claim = next(item for item in verdict.evidence if item.question == question)
    assert (FALSE[slice(*claim.span)], claim.answer) == ("Floods sweep away cars", "no")
    assert 0.01 < verdict.priority < 0.5
    schema = json.loads((ROOT / "schemas/verdict.schema.json").read_text())
    jsonschema.validate(verdict.model_dump(mode="json"), schema)


def test_a_true_caption_is_consistent(cutline):
    verdict = cutline.check(ROCKET, TRUE)
    assert (verdict.verdict, verdict.basis) == ("consistent", None)
    assert verdict.explanation.startswith("The photo fits the caption. It agrees best with “")
    assert "Not verified: the place (“Cape Canaveral”)" in verdict.explanation
    assert [claim.question for claim in verdict.unverified if "Canaveral" in claim.question]
    assert verdict.priority is None


@pytest.mark.parametrize(
    "joke",
    ["Everton's defenders during the first half", "Customers arriving at Lidl on Monday morning"],
)
def test_a_joke_in_the_style_of_a_headline_is_not_accused(cutline, joke):
    post = {"id": "joke", "text": joke, "images": [{"data": CAT.read_bytes()}]}
    verdicts = [cutline.check(CAT, joke), *cutline.scan([post])]
    assert [verdict.verdict for verdict in verdicts] == ["inconclusive"] * 2


def test_check_shows_the_claims_of_a_caption_that_scan_passes_over(cutline):
    text = "omg i love my cat so much, she is my whole world lol"
    (scanned,) = cutline.scan([{"id": "cat", "text": text, "images": [{"data": CAT.read_bytes()}]}])
    asked = cutline.check(CAT, text)
    assert {(v.reason, v.score) for v in (scanned, asked)} == {("no_checkable_claim", None)}
    assert scanned.evidence == scanned.unverified == []
    assert ("Is the photo about a cat?", "yes") in [(e.question, e.answer) for e in asked.evidence]


def test_a_rival_that_clearly_wins_is_named(cutline):
    verdict = cutline.check(CAT, "A horse gallops along the beach in Normandy")
    assert "It looks like a cat, not “horse”." in verdict.explanation


def test_a_denial_of_what_the_photo_shows_is_answered_no(cutline):
    (denial,) = (
        e
        for e in cutline.check(CAT, "An empty room without a cat").evidence
        if e.question.endswith("show a cat?")
    )
    assert denial.answer == "no"


def test_an_album_is_judged_by_its_best_photo(cutline):
    others = [bundled_photo(name) for name in ("cat", "coffee", "temple")] * 7
    verdict = cutline.check([*others[:13], ROCKET, *others[:6]], TRUE)
    assert verdict.score == pytest.approx(cutline.check(ROCKET, TRUE).score, abs=TOLERANCE)
    assert (verdict.verdict, len(verdict.post.images)) == ("consistent", 20)
    assert {item.image for item in verdict.evidence} == {13}


def test_an_album_in_which_nothing_fits_is_accused(cutline):
    blank = saved(Image.new("RGB", (64, 64)))
    verdict = cutline.check([blank, CAT, ROCKET], FALSE)
    assert verdict.verdict == "out_of_context"
    assert verdict.evidence[0].image != 0


@pytest.mark.parametrize(
    ("caption", "lang", "reason"),
    [
        ("", None, "no_checkable_claim"),
        ("😱😱🔥", None, "no_checkable_claim"),
        ("Me when the alarm goes off on a Monday", None, "no_checkable_claim"),
        ("Honestly these people have no shame", None, "no_checkable_claim"),
        ("Las inundaciones arrasan coches en las calles de Valencia", None, "unsupported_language"),
        ("فيضانات في فالنسيا اليوم", "en", "unsupported_language"),
        ("Valencia ahora", "es", "unsupported_language"),
    ],
)
def test_it_keeps_quiet_where_there_is_nothing_to_check(cutline, caption, lang, reason):
    verdict = cutline.check(ROCKET, caption, lang)
    assert (verdict.verdict, verdict.reason, verdict.score) == ("inconclusive", reason, None)


@pytest.mark.parametrize("photos", [[], [saved(Image.new("RGB", (1, 1)))]], ids=["none", "speck"])
def test_a_post_without_a_photo_is_inconclusive(cutline, photos):
    assert cutline.check(photos, FALSE).reason == "no_image"


@pytest.mark.parametrize("caption", [TRUE, FALSE])
@pytest.mark.parametrize(
    "written",
    [
        str.upper,
        str.title,
        lambda text: text.replace(" ", "\r\n", 2),
        lambda text: f'["{text}"]',
        lambda text: f"\x1b[1m{text}\x1b[0m \ud83d",
        lambda text: f"RT @ana: Photo shows {text} 😱 #wow https://t.example/x",
        lambda text: f"{text}. " * (10_000 // len(text)),
    ],
    ids=["capitals", "title", "newlines", "brackets", "escapes", "social", "long"],
)
def test_a_caption_gets_the_verdict_of_its_clean_form(cutline, caption, written):
    assert cutline.check(ROCKET, written(caption)).verdict == cutline.check(ROCKET, caption).verdict


def test_a_long_post_is_not_accused_when_it_comes_to_its_photo_late(cutline):
    opening = "The council met on Tuesday to debate the budget for schools and roads. " * 4
    verdict = cutline.check(ROCKET, f"{opening}\n\n{TRUE}.")
    assert verdict.verdict == "consistent"


def test_a_lie_at_the_end_of_the_longest_post_is_found(cutline):
    chatter = "".join(f"I just love day {day} of my holiday so much! " for day in range(1400))
    assert cutline.check(ROCKET, f"{chatter}{FALSE}.").verdict == "out_of_context"


def test_scan_gives_one_outcome_for_each_post_in_order(cutline):
    posts = [
        {"id": 1, "text": FALSE, "images": [{"path": ROCKET}]},
        {"id": "broken", "text": TRUE, "images": [{"data": b"<html>"}]},
        Post(id="3", text=TRUE, images=[{"data": saved(photo("rocket"), "HEIF")}]),
    ]
    first, broken, last = cutline.scan(posts, folder="/")
    assert (first.post_id, first.verdict, last.verdict) == ("1", "out_of_context", "consistent")
    assert isinstance(broken, DeadLetter)
    assert (broken.post_id, broken.error) == ("broken", "image_unreadable")


def test_a_repeat_has_the_same_id_and_a_repost_the_same_case(cutline):
    post = {"id": "a", "text": FALSE, "images": [{"path": ROCKET}]}
    inline = {**post, "images": [{"data": ROCKET.read_bytes()}]}
    repost = {**post, "id": "b", "text": f"RT @ana: {FALSE} 😱"}
    verdicts = list(cutline.scan([post, inline, repost, {**post, "text": TRUE}], folder="/"))
    assert [v.id == verdicts[0].id for v in verdicts] == [True, True, False, False]
    assert [v.case_id == verdicts[0].case_id for v in verdicts] == [True, True, True, False]


def test_a_scan_that_is_left_early_does_no_harm(cutline):
    endless = ({"id": number} for number in range(10**9))
    assert next(cutline.scan(endless)).post_id == "0"
    assert cutline.check(ROCKET, TRUE).verdict == "consistent"


def test_it_works_from_threads_and_inside_an_event_loop(cutline):
    async def inside():
        return cutline.check(ROCKET, TRUE)

    with ThreadPoolExecutor() as pool:
        verdicts = list(pool.map(lambda _: asyncio.run(inside()), range(4)))
    assert {verdict.verdict for verdict in verdicts} == {"consistent"}


def test_check_raises_for_a_photo_that_cannot_be_read(cutline):
    with pytest.raises(BadInput, match="is not a file"):
        cutline.check("no-such.jpg", TRUE)


def test_a_misspelt_setting_is_refused():
    with pytest.raises(SetupError, match="--batchsize"):
        Cutline(batchsize=4)
