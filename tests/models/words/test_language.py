import pytest

from cutline_models.words.language import detect, is_english


@pytest.mark.parametrize("tag", [None, "de", "pt-BR", " en ", "EN_us", "und", "?"])
@pytest.mark.parametrize(
    "text",
    [
        "Landslide in São João del Rei",
        "Recep Tayyip Erdoğan meets Kemal Kılıçdaroğlu",
        "Luiz Inácio Lula da Silva visits Brasília",
        "Fire at Notre-Dame de Paris",
        "Crowds march through Львів",
    ],
)
def test_english_is_english_whatever_its_names_and_its_tag(text, tag):
    assert is_english(text, tag)


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("Sevilla hoy", "es"),
        ("INCENDIO EN LA CIUDAD", "es"),
        ("Enchente em Recife", "pt"),
        ("Hochwasser in Dresden", "de"),
        ("Oggi a Milano", "it"),
        ("Manifestation à Lyon", "fr"),
        ("Banjir di Bandung", "id"),
        ("Львів сьогодні", "uk"),
        ("Breaking: आज दिल्ली में आग", "hi"),
        ("今日は大阪で地震", "ja"),
        ("Mvua kubwa imesababisha mafuriko mjini Mombasa", "sw"),
        ("12:30 !!!", "und"),
    ],
)
def test_a_short_foreign_caption_stays_foreign_under_an_english_tag(text, lang):
    assert detect(text, "en") == lang


def test_the_tag_settles_what_the_words_leave_open():
    assert [detect("東京地震", tag) for tag in ("ja", "zh-TW")] == ["ja", "zh"]
