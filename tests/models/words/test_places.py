import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline_models.errors import SetupError
from cutline_models.words.passages import split
from cutline_models.words.places import Gazetteer, closest


def places(gazetteer, text, doubtful=False):
    (passage,) = split(text)
    return gazetteer.find(passage.text, passage.lang, doubtful)


@pytest.mark.parametrize(
    ("post", "earlier", "relation"),
    [
        ("A march in Athens, Georgia", "A march in Athens, Greece", "apart"),
        ("A march in Athens, Ga., on Monday", "A march in Greece", "apart"),
        ("A march in Moscow, ID", "A march in Idaho", "within"),
        ("A march in Moscow", "A march in Idaho", "apart"),
        ("A march in Valencia", "A march in Venezuela", "within"),
        ("Floods in Bavaria", "Floods in Passau", "holds"),
        ("Floods in Sicily", "Floods near Pisa, Italy", "apart"),
        ("Floods in Valencia", "Floods in Paiporta", "holds"),
        ("Floods in Cologne", "Floods in Bonn", "near"),
        ("Floods in Austria", "Floods in Australia", "apart"),
        ("Floods in Guinea", "Floods in Papua New Guinea", "apart"),
        ("Floods in the U.S. today", "Floods in Houston", "holds"),
        ("Floods in Africa", "Floods in Nairobi", "holds"),
        ("Floods in the Middle East", "Floods in Lima", "apart"),
        ("Protests in Denmark", "Protests in Nuuk", "near"),
        ("Floods in Bombay", "Floods in Mumbai", "same"),
        ("Litter in London", "Litter in Hyde Park, London", "same"),
        ("Floods in Houston", "A flooded street", "unknown"),
        ("Floods in Kenya", "Floods in Death Valley", "unknown"),
    ],
)
def test_how_two_captions_places_relate(gazetteer, post, earlier, relation):
    (place,) = places(gazetteer, post)
    assert closest(place, places(gazetteer, earlier, doubtful=True)) == relation


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Inundaciones hoy en Londres", "London"),
        ("Une explosion à Moscou ce matin", "Moscow"),
        ("Heute brennt es in Mailand", "Milan"),
        ("Сьогодні вибух у Києві", "Kyiv"),
        ("Сегодня пожар в Нижнем Новгороде", "Nizhny Novgorod"),
        ("Dziś protest w Warszawie", "Warsaw"),
        ("Bugün Almanya'da sel var", "Germany"),
        ("आज लंदन में धमाका हुआ", "London"),
        ("قصف اليوم بدمشق", "Damascus"),
        ("今天中国武汉发生洪水", "Wuhan"),
        ("今日ロンドンでバスが爆発した", "London"),
        ("오늘 런던에서 버스가 폭발했다", "London"),
        ("ʙᴜꜱ ᴇxᴘʟᴏᴅᴇꜱ ɪɴ ɴᴀɪʀᴏʙɪ", "Nairobi"),
        ("POLICE TELL US OF FLOODS IN NAIROBI", "Nairobi"),
        ("So sad #PrayForNairobi", "Nairobi"),
    ],
)
def test_a_place_is_found_in_any_language_and_spelling(gazetteer, text, english):
    (place,) = places(gazetteer, text)
    assert closest(place, places(gazetteer, f"It is in {english}")) == "same"


@pytest.mark.parametrize(
    "text",
    [
        "Nice shot. Reading about the police march on my mobile",
        "Michael Jordan met Paris Hilton and Obama in March",
        "We ate turkey off the best china with Tom",
        "Police Arrest Male Officer After Nice Dinner",
        "Das Essen in der Halle war gut",
    ],
)
def test_ordinary_words_and_people_are_no_places(gazetteer, text):
    assert places(gazetteer, text) == []


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["Paris", ", ", "TX", " in ", "巴黎", "~", "'"]) | st.text(max_size=3))
)
def test_spans_hold_their_words_in_any_text(gazetteer, pieces):
    text = "".join(pieces)
    assert all(text[slice(*each.span)] == each.words for each in gazetteer.find(text, "en", True))


def test_a_cache_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match=r"Could not build .*file"):
        Gazetteer(tmp_path / "file")
