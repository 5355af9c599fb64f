import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline_models.words.passages import LENGTH, passages_of, split
from cutline_models.words.shortlist import shortlist
from cutline_schemas.post import MAX_TEXT
from cutline_schemas.verdict import JudgedPost, Photo


def test_every_part_of_a_post_is_read_once():
    post = JudgedPost(
        text="Look at this",
        images=[Photo(sha256="a", alt="look at this"), Photo(sha256="b", alt="Hoy en Lima")],
        link_title="A bus burns",
        content_warning="fire 🔥",
    )
    found = pickle.loads(pickle.dumps(passages_of(post, "en")))
    assert [(each.source, each.image, each.text, each.lang) for each in found] == [
        ("text", None, "Look at this", "en"),
        ("alt", 1, "Hoy en Lima", "es"),
        ("link_title", None, "A bus burns", "en"),
        ("content_warning", None, "fire", "en"),
    ]


@pytest.mark.parametrize(
    "written",
    [
        "𝐋𝐢𝐦𝐚",
        "𝓛𝓲𝓶𝓪",
        "ʟɪᴍᴀ",
        "Ⓛⓘⓜⓐ",
        "🅻🅸🅼🅰",
        "🇱\u200b🇮\u200b🇲\u200b🇦",
        "Ｌｉｍａ",
        "L\u0456m\u0430",
        "Li\u200dm\u00ada",
        "L\u0332i\u0332m\u0332a",
        "L I M A",
    ],
)
def test_fancy_letters_read_as_plain_ones_and_point_back(written):
    (passage,) = split(f"😱 fire in {written}!")
    assert passage.text.lower() == "fire in lima!"
    assert passage.original[slice(*passage.span(8, 12))] == written


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("A fire news.example/2024/fake-vot... today", "A fire today"),
        ("A fire fake-news.com @fake.bsky.social today", "A fire today"),
        ("A fire.Today at 3.30 km/h and/or more", "A fire.Today at 3.30 km/h and/or more"),
        ("火事https://t.example/a1今日@taroさん", "火事 今日 さん"),
        ("File photo #TBT#LimaFire2019 #आज_दिल्ली", "File photo TBT Lima Fire 2019 आज दिल्ली"),
        ("A fire in L\u0336i\u0336m\u0336a\u0336 Quito 🇪🇨", "A fire in Quito"),
        ("Пожар в Mосквe", "Пожар в Москве"),
        ("Bogota\u0301 hoy", "Bogotá hoy"),
    ],
)
def test_only_the_words_remain(written, read):
    assert [each.text for each in split(written)] == [read]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text() | st.text("aA.#@/ \n。字\u0301\u0336ﷺ", max_size=200), st.integers(5, 40))
def test_passages_are_short_and_point_into_the_original(written, length):
    for passage in split(written, length=length):
        start, end = passage.span(0, len(passage.text))
        assert len(passage.text) <= length and 0 <= start < end <= len(written)
        assert passage.lang


@pytest.mark.parametrize("lie", ["This bus exploded in Lima today.", "今天利马一辆公交车爆炸。"])
@pytest.mark.parametrize("at", [400, 899])
def test_a_lie_in_the_longest_post_is_among_the_few_chosen(gazetteer, lie, at):
    lines = [
        f"Thought number {number} is that the bus should be cheaper for all."
        for number in range(900)
    ]
    lines[at] = lie
    text = " ".join(lines)
    passages = split(text)
    assert MAX_TEXT * 0.8 < len(text) <= MAX_TEXT and len(passages) > len(text) / LENGTH
    chosen = shortlist(passages, ["A bus burns near Perugia"], gazetteer, most=3)
    assert len(chosen) == 3 and any(lie in each.text for each in chosen)
