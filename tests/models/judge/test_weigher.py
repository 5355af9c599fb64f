"""How readings, exact facts and a use's standing make findings, around a stand-in network."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline_models.checks import chance
from cutline_models.claims.claim import Claim
from cutline_models.judge.check import memory_checks
from cutline_models.judge.evidence import evidence_of, sentence_of
from cutline_models.judge.files import JudgeFiles
from cutline_models.judge.settings import JudgeSettings
from cutline_models.judge.weigher import Weigher
from cutline_models.memory.uses import Recollection
from cutline_models.probes import case as harmless_case
from cutline_models.runtime.downloads import default_cache
from cutline_models.words.passages import split
from cutline_models.words.places import Gazetteer
from tests.models.judge.hearings import hearing, use
from tests.support.stand_in_judge import CARD, read

WIRE = use("Fans fill the streets of Toronto", publisher="The Wire")


@pytest.fixture(scope="module")
def gazetteer():
    return Gazetteer(default_cache())


@pytest.fixture
def asked():
    return []


@pytest.fixture
def weigh(gazetteer, asked):
    def counting(pairs):
        asked.extend(pairs)
        return read(pairs)

    def read_image(file, image, known, lang):
        return split(file.decode(), lang, "image", image, (((0, len(file)), (0, 0.8, 1, 1)),))

    weigher = Weigher(counting, CARD, gazetteer, read_image)
    return lambda heard: weigher([heard])[0]


def accusations(findings):
    return [finding.kind for finding in findings if finding.log_odds > 0]


def explained(finding, claims=()):
    evidence = evidence_of(finding, claims)
    return evidence, sentence_of(finding, evidence)


def test_a_false_place_is_named_with_the_archives(weigh):
    text = "😱 elsewhere, in Ottawa"
    evidence, sentence = explained(weigh(hearing(text, WIRE))[0])
    assert sentence == (
        "Was the photo taken in Ottawa? No: the archive says Toronto. The photo was published on "
        "2015-02-11 by The Wire as “Fans fill the streets of Toronto”."
    )
    assert [text[slice(*mark)] for mark in evidence.marks] == ["elsewhere", "Ottawa"]
    assert (text[slice(*evidence.span)], evidence.rival) == ("Ottawa", "Toronto")


def test_a_false_story_is_asked_as_its_narrowest_claim(weigh):
    claims = [
        Claim("activity", "thing", (), "riots raging elsewhere", False, (0, 20)),
        Claim("object", "thing", (), "elsewhere", False, (11, 20)),
        Claim("object", "thing", (), "riots", False, (0, 5)),
    ]
    evidence, _ = explained(weigh(hearing("Riots rage elsewhere", WIRE))[0], claims)
    assert evidence.question == claims[1].question


@pytest.mark.parametrize(
    ("fields", "source"),
    [
        ({"alts": ["Taken elsewhere"]}, "alt"),
        ({"link_title": "Taken elsewhere"}, "link_title"),
        ({"content_warning": "Taken elsewhere"}, "content_warning"),
    ],
)
def test_every_part_of_a_post_is_read_and_quoted(weigh, fields, source):
    evidence, _ = explained(weigh(hearing("Wow", WIRE, **fields))[0])
    assert (evidence.source, evidence.quote, evidence.span) == (source, "Taken elsewhere", None)
    assert evidence.marks == [(6, 15)]


def test_words_in_the_image_have_their_region_and_a_debunk_above_them_clears(weigh):
    lie = replace(hearing("", WIRE), files={0: b"Taken elsewhere"})
    evidence, sentence = explained(weigh(lie)[0])
    assert (evidence.quote, evidence.region) == ("Taken elsewhere", (0, 0.8, 1, 1))
    assert "the text in the image" in sentence
    debunk = replace(lie, post=hearing("Time to debunk this").post)
    assert [finding.kind for finding in weigh(debunk)] == ["corrects"]


def test_a_debunk_hidden_in_alt_text_clears_nothing(weigh):
    assert accusations(weigh(hearing("Taken elsewhere", WIRE, alts=["debunk"]))) == ["story"]


def test_alt_text_speaks_of_its_own_photo_alone(weigh):
    assert not accusations(weigh(hearing("", WIRE, alts=[None, "Taken elsewhere"])))


def test_a_claim_is_found_in_a_long_post_at_a_bounded_cost(weigh, asked):
    padding = " ".join(f"My thought number {number} is a long one." for number in range(400))
    uses = [use(f"Fans cheer, take {number}") for number in range(64)]
    assert accusations(weigh(hearing(f"{padding} It was elsewhere, in Ottawa. {padding}", *uses)))
    assert len(asked) <= 96


def test_a_repost_costs_the_network_nothing(weigh, asked):
    first = weigh(hearing("Taken elsewhere", WIRE))
    asked.clear()
    again = weigh(hearing("RT @ana: Taken elsewhere https://t.co/x", WIRE))
    assert (asked, again[0].log_odds) == ([], first[0].log_odds)


def test_plain_posts_cost_nothing_unless_a_date_is_late(weigh, asked):
    assert weigh(hearing("Taken elsewhere", use("Fans", "post"))) == []
    assert weigh(hearing("Fans today", use("Fans", "post", "2026-10-20"))) == []
    assert asked == []
    assert accusations(weigh(hearing("Fans today", use("", "post")))) == ["outdated"]


@settings(max_examples=20)
@given(st.lists(st.sampled_from(["A parade", "Taken from a roof", "Budget passes", ""])), st.data())
def test_more_true_captions_never_weaken_a_finding(gazetteer, texts, data):
    weigher = Weigher(read, CARD, gazetteer, lambda *_: [])
    uses = data.draw(st.permutations([WIRE, *map(use, texts)]))
    alone, among = weigher([hearing("Taken elsewhere", *each) for each in ([WIRE], uses)])
    assert among[0].log_odds >= alone[0].log_odds > 0


def test_agreeing_with_any_trusted_caption_clears_but_not_with_a_place_added(weigh):
    uses = WIRE, use("Fans parade elsewhere")
    assert [each.kind for each in weigh(hearing("Wow. Fans parade elsewhere", *uses))] == ["agrees"]
    assert accusations(weigh(hearing("Fans parade elsewhere in Kenya", *uses))) == ["place"]


def test_a_newsrooms_fresh_use_of_a_file_photo_clears_its_sharers_for_a_while(weigh):
    text = "Fans are back today"
    assert not accusations(weigh(hearing(text, WIRE, use(text, seen="2026-10-28"))))
    assert "outdated" in accusations(weigh(hearing(text, WIRE, use(text, seen="2025-10-28"))))


def test_an_overturned_text_clears_no_other_words(weigh):
    overturned = use("Taken elsewhere", "overturned")
    assert not accusations(weigh(hearing("Taken elsewhere", WIRE, overturned)))
    assert accusations(weigh(hearing("Taken elsewhere", WIRE, overturned, alts=["Elsewhere!!"])))


def test_a_country_is_not_its_neighbours_province_of_the_same_name(weigh):
    (finding,) = weigh(hearing("Elsewhere, in Niger", use("A march in Nigeria in March")))
    assert (finding.kind, finding.rival) == ("place", "Nigeria")


@pytest.mark.parametrize(
    ("earlier", "kinds"),
    [
        (use("Fans in June 2019", seen=None), ["date"]),
        (use("Fans", seen=None, taken="2019"), ["date"]),
        (use("Fans on Friday", seen=None), []),
        (use("Fans mourn those who died in 2004", seen="2026-10-28"), []),
        (use("Fans on October 25, 2026", seen=None), []),
        (use("Fans in June 2019", "post", seen=None), []),
    ],
)
def test_a_trusted_date_rules_out_another(weigh, earlier, kinds):
    assert accusations(weigh(hearing("Fans today", earlier))) == kinds


def test_today_is_no_day_in_an_undated_post(weigh):
    assert not accusations(weigh(hearing("Fans today", WIRE, posted=None)))


def test_a_stated_place_counts_as_the_captions(weigh):
    (finding,) = weigh(hearing("elsewhere, in Ottawa", use("", place="Toronto, Canada")))
    assert (finding.kind, finding.rival) == ("place", "Toronto, Canada")


def test_a_template_has_no_date_unless_someone_described_it(weigh):
    memes = [use(f"Me on exam day {n}", "post", f"202{n}-01-01") for n in range(3)]
    assert not weigh(hearing("Me today", *memes))
    assert accusations(weigh(hearing("Me today", *memes, use("A fire today", "post"))))


@pytest.mark.parametrize("text", ["", "😱 https://t.co/x", "Riots in the streets"])
def test_the_last_review_of_the_very_text_counts_even_if_it_is_empty(weigh, text):
    upheld, overturned = use(text, "upheld"), use(text.upper(), "overturned")
    assert weigh(hearing(text, overturned, upheld))[0].kind == "upheld"
    assert [each.kind for each in weigh(hearing(text, upheld, overturned))] == ["overturned"]
    assert not accusations(weigh(hearing("Nice crowd", upheld)))


def test_a_rewording_of_an_upheld_case_is_caught_unless_it_moves_or_corrects_it(weigh):
    upheld = use("Riots in Ottawa", "upheld")
    assert accusations(weigh(hearing("Look: riots in Ottawa", upheld))) == ["upheld"]
    assert not accusations(weigh(hearing("Riots in Ottawa? Toronto, Canada.", upheld)))
    assert not accusations(weigh(hearing("Riots in Ottawa: a debunk", upheld)))


@pytest.mark.parametrize("text", ["Look: secret words", "A crowd today"])
def test_the_words_of_a_post_that_is_gone_are_never_shown(weigh, text):
    findings = weigh(hearing(text, use("secret words", "upheld", quotable=False)))
    assert accusations(findings)
    assert "secret" not in repr([explained(finding) for finding in findings])


def opinions(findings, threshold=None, trusted=False):
    files = JudgeFiles(JudgeSettings(), default_cache())
    case = replace(harmless_case(), findings=findings, recollection=Recollection(trusted=trusted))
    case = replace(case, photos=hearing("").post.images)
    return list(filter(None, (check(case) for check in memory_checks(files, threshold))))


def test_each_basis_has_its_threshold_unless_one_is_given(weigh):
    findings = weigh(hearing("Elsewhere today", WIRE, use("Fans", "post", "2010-01-01")))
    own = JudgeFiles(JudgeSettings(), default_cache()).card.thresholds
    assert {each.basis: each.threshold for each in opinions(findings)} == own
    assert [each.threshold for each in opinions(findings, 0.6)] == [0.6, 0.6]
    for opinion in opinions(findings):
        assert 0 < opinion.priority < opinion.score == chance(opinion.evidence[0].weight)


def test_a_trusted_account_is_cleared_first(weigh):
    first, *_ = opinions(weigh(hearing("Taken elsewhere", WIRE)), trusted=True)
    assert first.clears
    assert not first.accuses
