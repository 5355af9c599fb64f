import penman
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline_models.claims.alignment import align
from cutline_models.claims.graph import Amr
from cutline_models.claims.spacy_parser import SpacyParser
from cutline_models.claims.statements import statements

WORDS = """the a no not and or dog dogs Paris is was chased by in on with of who red running July
    Obama without , . ( ) " ' / : ~ # 2021 they said - today""".split()


@pytest.fixture
def claims(reader):
    return lambda text: reader.read([(text, None)])[0].claims


def test_a_caption_gives_all_five_kinds_of_question(claims):
    text = "A brown dog chases a ball in Paris while children sing"
    found = {(claim.kind, claim.question, text[slice(*claim.span)]) for claim in claims(text)}
    assert found >= {
        ("object", "Is the photo about a dog?", "dog"),
        ("spatial_temporal", "Was the photo taken in Paris?", "Paris"),
        ("activity", "Is the photo about children singing?", "children sing"),
        ("relation", "Is the photo about a dog chasing a ball?", "dog chases a ball"),
        ("attribute", "Does the photo show a brown dog?", "brown dog"),
    }


def test_spans_are_code_points_of_the_post_as_written(claims):
    text = "😱 RT @ana: Photo shows floods in #NewYork today https://t.example/x #wow"
    assert [text[slice(*claim.span)] for claim in claims(text)] == ["floods", "NewYork", "today"]


@pytest.mark.parametrize(
    "text", ["", "😱🔥", "https://t.example/a @ana #wow", "Photo shows", "..."]
)
def test_a_caption_without_words_has_no_claims(claims, text):
    assert claims(text) == ()


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("A protester was arrested by police", "police arresting a protester"),
        ("The mayor, Anne Hidalgo, opens a bridge", "Anne Hidalgo opening a bridge"),
        ("Cats and dogs chase a ball", "dogs chasing a ball"),
        ("A woman who is riding a horse smiles", "a woman riding a horse"),
        ("Dozens of boats block the harbour", "boats blocking the harbour"),
        ("Teacher arrested in Texas", "a teacher being arrested"),
        ("Electric bus explodes in Paris today", "a bus exploding"),
        ("Massive wildfire engulfs homes in Maui", "a wildfire engulfing homes"),
        ("Rain floods village", "rain"),
        ("Migrants cross the Rio Grande into Texas", "at the Rio Grande"),
        ("Farmers Block Roads With Tractors In France", "farmers blocking roads"),
        ("FARMERS BLOCK THE ROADS IN FRANCE", "in France"),
        ("A cat on a sofa", "a cat on a sofa"),
        ("Crowds gathered on June 12, 2021", "on June 12, 2021"),
    ],
)
def test_each_construction_gives_its_claim(claims, text, phrase):
    assert phrase in [claim.phrase for claim in claims(text) if not claim.negated]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("Police did not arrest the protesters", "police arresting the protesters"),
        ("Soldiers never crossed the river", "soldiers crossing the river"),
        ("No man is riding a horse", "a man riding a horse"),
        ("This photo was not taken in Paris", "in Paris"),
        ("The dog isn't black", "the black dog"),
        ("A street without cars", "cars"),
        ("The photo does not show a shark", "a shark"),
    ],
)
def test_negation_survives(claims, text, phrase):
    matching = [claim for claim in claims(text) if claim.phrase == phrase]
    assert [claim.negated for claim in matching] == [True]
    assert " not " in matching[0].question


def test_a_name_that_may_be_a_place_counts_as_one(claims):
    named = [claim for claim in claims("Migrants cross the Rio Grande") if claim.names]
    assert [claim.names for claim in named] == [{"place"}] * 2


def test_a_verb_is_not_asked_without_its_object(claims):
    assert [c.phrase for c in claims("A soldier shot him") if c.kind == "activity"] == []


def test_a_verb_that_spells_a_month_is_no_date(claims):
    found = claims("Protesters march in Paris on June 12, 2021")
    assert [claim.phrase for claim in found if claim.topic == "time"] == ["on June 12, 2021"]


def test_no_question_asks_for_a_nationality_or_an_ethnicity(claims):
    found = claims("A Chinese man and a black woman meet Syrians near a Muslim family")
    asked = " ".join(claim.question for claim in found).lower()
    assert "a man" in asked
    assert not [word for word in ("chinese", "black", "syrian", "muslim") if word in asked]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=16).map(" ".join))
def test_any_words_give_a_valid_graph_and_spans_inside_the_text(syntax, text):
    (amr,) = SpacyParser().parse(syntax.parse([text]))
    assert set(penman.decode(penman.encode(amr.graph)).triples) == set(amr.graph.triples)
    assert all(0 <= claim.span[0] < claim.span[1] <= len(text) for claim in statements(amr))


@pytest.mark.parametrize(
    ("sentence", "graph", "wanted"),
    [
        (
            "The old man did not feed the ducks",
            "(f / feed-01 :polarity - :ARG0 (m / man :mod (o / old)) :ARG2 (d / duck))",
            {"the man", "the old man", "the ducks", "not the man feeding the ducks"},
        ),
        (
            "Angela Merkel spoke in Berlin in 2015",
            """(s / speak-01 :ARG0 (p / person :name (n / name :op1 "Angela" :op2 "Merkel"))
                :location (c / city :name (n2 / name :op1 "Berlin"))
                :time (d / date-entity :year 2015))""",
            {"Angela Merkel", "Angela Merkel speaking", "in Berlin", "in 2015"},
        ),
        (
            "A teacher and a boy are running",
            "(r / run-02 :ARG0 (a / and :op1 (p / person :ARG0-of (t / teach-01)) :op2 (b / boy)))",
            {"a teacher", "a boy", "a teacher running", "a boy running"},
        ),
        (
            "The bridge was destroyed by a storm",
            "(d / destroy-01 :ARG0 (s / storm) :ARG1 (b / bridge))",
            {"the bridge", "a storm", "a storm destroying the bridge"},
        ),
    ],
)
def test_algorithm_1_reads_graphs_in_the_gold_notation(syntax, sentence, graph, wanted):
    decoded, (doc,) = penman.decode(graph), syntax.parse([sentence])
    found = statements(Amr(decoded, align(decoded, doc), "gold"))
    assert {"not " * claim.negated + claim.phrase for claim in found} == wanted
