import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline_models.words.cleaning import PASSAGE_LENGTH, clean, passages

PIECES = [
    "#Tag",
    "#a_b",
    "@user",
    " ",
    "\n",
    "https://t.example/x",
    "&amp;",
    "😱",
    "in ",
    "Photo shows ",
    ".",
    "ﬁ",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=20).map("".join)


@pytest.mark.parametrize(
    "written",
    [
        "Floods in Valencia https://t.example/abc",
        "RT @news: Floods in Valencia via @ana",
        "Floods in #Valencia",
        "Floods in Valencia #breaking #DANA",
        "Floods in #Valencia #breaking",
        "😱😱 Floods in Valencia 🇪🇸❤️",
        "Photo shows Floods in Valencia",
        "BREAKING: This image shows Floods in Valencia",
        "Floods\r\nin\t Valencia\n\n",
        "\x1b[31mFloods\x1b[0m in Valencia\x1b]0;title\x07",
        "\u202bFlo\u200bods in Valencia\u202c",
        "Ｆｌｏｏｄｓ in&nbsp;Valencia",
    ],
)
def test_what_surrounds_the_words_is_dropped(written):
    assert clean(written).value == "Floods in Valencia"


def test_an_email_address_and_a_number_sign_stay():
    assert (
        clean("Suspect #2 wrote to tips@news.example").value
        == "Suspect #2 wrote to tips@news.example"
    )


@given(TEXTS)
def test_each_character_points_into_the_post_in_order(written):
    text = clean(written)
    assert len(text.origins) == len(text.value)
    assert all(0 <= start < end <= len(written) for start, end in text.origins)
    assert list(text.origins) == sorted(text.origins)


@given(st.lists(st.integers(1, 400), min_size=1, max_size=30), st.sampled_from([" ", ". "]))
def test_passages_are_short_and_leave_no_word_out(lengths, gap):
    words = [f"W{number}" + "x" * (length % 40) for number, length in enumerate(lengths * 5)]
    parts = [part.value for part in passages(clean(gap.join(words)))]
    assert max(map(len, parts)) <= PASSAGE_LENGTH
    assert " ".join(parts).replace(".", "").split() == words
