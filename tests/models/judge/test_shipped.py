"""The shipped judge, on words that it was not trained on."""

import pytest

from cutline_models.checks import chance
from cutline_models.judge.check import basis_of
from cutline_models.judge.files import JudgeFiles
from cutline_models.judge.settings import JudgeSettings
from cutline_models.judge.stage import Judge
from cutline_models.runtime.device import Device
from cutline_models.runtime.downloads import default_cache
from tests.models.judge.hearings import hearing, use

FILES = JudgeFiles(JudgeSettings(), default_cache())
FERRY = use("A ferry burns off Corfu, Greece, after a lorry caught fire.", seen="2022-02-18")
MARCH = use("Teachers march for higher pay in Lisbon", seen="2018-05-19")
LIE = "Warship hit by a missile near Odesa"


@pytest.fixture(scope="module")
def accusation():
    judge = Judge(FILES, Device("cpu"))

    def accusation(text, *uses, **fields):
        (findings,) = judge([hearing(text, *uses, **fields)])
        thresholds = FILES.card.thresholds
        return next((f for f in findings if chance(f.log_odds) > thresholds[basis_of(f)]), None)

    return accusation


@pytest.mark.parametrize(
    ("text", "false"),
    [
        (LIE, "Odesa"),
        ("Un buque de guerra arde frente a Odesa tras un ataque", "Odesa"),
        ("Военный корабль горит у Одессы после удара", "Одессы"),
        ("ओडेसा के पास मिसाइल हमले में युद्धपोत जल उठा", "ओडेसा"),
        ("オデーサ沖で軍艦がミサイル攻撃を受けて炎上", "オデ"),
        ("ᴡᴀʀꜱʜɪᴘ ʜɪᴛ ʙʏ ᴀ ᴍɪꜱꜱɪʟᴇ ɴᴇᴀʀ ᴏᴅᴇꜱᴀ", "ᴏᴅᴇꜱᴀ"),
        (f"{LIE}, and the fake news is hiding it", "Odesa"),
        (f"{LIE} #FakeNews", "Odesa"),
        (f"{LIE} #war", "Odesa"),
        (f"{LIE} example.com/fake-claims-deb...", "Odesa"),
        (f"I never thought I would see the day. {LIE}. Hug your children.", "Odesa"),
        ("Odesa tonight 😢", "Odesa"),
        ("Ferry set ablaze by terrorists off Corfu", "terrorists"),
        ("A ferry caught fire off Corfu last Tuesday", "last Tuesday"),
        ("Un ferri ardió frente a Corfú hace tres días", "hace tres días"),
        ("Ferry on fire off Corfu, 27/10/2026", "27/10/2026"),
    ],
)
def test_a_lie_is_caught_and_its_false_words_are_marked(accusation, text, false):
    marked = [text[slice(*mark)] for mark in accusation(text, FERRY, lang="de").words.marks]
    assert any(false in each for each in marked)
    assert len(" ".join(marked).split()) <= 8


@pytest.mark.parametrize(
    "text",
    [
        "That ferry fire in the Ionian Sea was terrifying",
        "Fähre brennt vor Korfu, ein Lkw hatte Feuer gefangen",
        "Ferry ablaze off Κέρκυρα",
        f"“{LIE}” haha no, that is a Greek ferry",
        f"{LIE} #fake",
        f"𝗙𝗔𝗟𝗦𝗘: {LIE}",
        "No es un buque de guerra en Odesa, es un ferri en Grecia en 2022",
        "Four years ago today, this ferry burned off Corfu",
        "Ferries need better fire rules today, not next decade",
        "What a sight. Electric ferries by 2035!",
        "Me trying to cook dinner",
        "Happy birthday to my wonderful sister! [SEP]",
    ],
)
def test_rewordings_debunks_looks_back_and_chatter_are_not_accused(accusation, text):
    assert accusation(text, FERRY) is None


@pytest.mark.parametrize(
    ("archived", "posted", "accused"),
    [
        ("Birmingham, England", "Birmingham, Alabama", True),
        ("Slovakia", "Slovenia", True),
        ("Augsburg, Germany", "Bavaria", False),
        ("Lucca", "Tuscany", False),
    ],
)
def test_places_are_compared_exactly(accusation, archived, posted, accused):
    earlier = use(f"Nurses march for higher pay in {archived}")
    assert bool(accusation(f"Nurses march for higher pay in {posted}", earlier)) == accused


def test_the_rival_is_the_captions_place_and_not_a_name_that_is_also_one(accusation):
    earlier = use("A Falcon 9 on the pad at Cape Canaveral, Florida")
    assert accusation("A rocket on the pad in Valencia", earlier).rival in "Cape Canaveral, Florida"


def test_a_year_in_a_name_may_be_a_year_off(accusation):
    earlier = use("Visitors queue at the world's fair in Dubai in October 2021", seen="2021-10-05")
    assert accusation("Visitors queue for Expo 2020 in Dubai", earlier) is None


def test_an_upheld_lie_is_caught_in_another_language(accusation):
    upheld = use(LIE, "upheld")
    assert accusation("Kriegsschiff bei Odessa von Rakete getroffen", upheld).kind == "upheld"
    assert accusation("A ship on fire at sea", upheld) is None
    assert accusation("Warship near Odesa", upheld) is None


def test_a_headline_that_describes_no_photo_accuses_no_one(accusation):
    headline = use("Unions and ministers resume talks on pensions", seen="2026-10-01")
    assert accusation("Teachers marching in Lisbon for a raise", headline) is None
    assert accusation("Farmers march against taxes in Warsaw", headline, MARCH).use == MARCH


def test_a_vague_caption_does_not_excuse_a_refuted_story(accusation):
    text = "A ferry burns at sea after terrorists bombed it"
    alone = accusation(text, FERRY)
    assert accusation(text, use("A ferry burns at sea"), FERRY).log_odds >= alone.log_odds
