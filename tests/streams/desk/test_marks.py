"""Which words a card marks, and which photo it shows large."""

from hypothesis import given, settings
from hypothesis import strategies as st

from cutline_streams.desk.marks import excerpt, passages
from cutline_streams.desk.pages import main_photo, main_use
from tests.streams.desk.events import alert, claim, span, use

TEXT = "A rocket lifts off in Kazakhstan"


def toned(verdict):
    pieces = (piece for passage in passages(verdict, 0) for piece in passage.pieces)
    return [(piece.text, piece.tone) for piece in pieces if piece.tone]


def test_a_weak_claim_never_paints_disputed_words_green():
    fits = claim("spatial_temporal", "yes", -0.1, span=span(TEXT, "Kazakhstan"))
    for conflict, words in [({"span": span(TEXT, "in Kazakhstan")}, "in Kazakhstan"), ({}, TEXT)]:
        evidence = [claim("earlier_use", weight=10, **conflict), fits]
        marked = toned(alert("p", TEXT, earlier_uses=[use()], evidence=evidence))
        assert "".join(text for text, _ in marked) == words
        assert {tone for _, tone in marked} == {"disputed"}


def test_among_pixel_claims_the_heaviest_sets_the_tone():
    evidence = [
        claim("activity", "no", 2, span=span(TEXT, "lifts off in")),
        claim("object", "yes", -1, span=span(TEXT, "rocket")),
        claim("caption", "no", 0.5, span=(0, len(TEXT))),
        claim("attribute", "yes", -0.1, span=span(TEXT, "in Kazakhstan")),
    ]
    assert toned(alert("p", TEXT, evidence=evidence)) == [
        ("rocket", "supported"),
        ("lifts off ", "doubted"),
        ("in", "doubted"),
    ]


def test_words_that_were_read_in_the_image_are_marked_in_their_quote():
    read = claim("earlier_use", source="image", quote=TEXT, marks=[span(TEXT, "Kazakhstan")])
    verdict = alert("p", "Look at this", earlier_uses=[use()], evidence=[read])
    assert [passage.source for passage in passages(verdict, 0)] == ["text", "image"]
    assert toned(verdict) == [("Kazakhstan", "disputed")]
    assert "".join(piece.text for piece in excerpt(verdict)) == TEXT


def test_a_rows_excerpt_holds_the_accused_words_of_a_long_caption():
    text = "so " * 10_000 + TEXT + " and" * 10_000
    evidence = [claim("earlier_use", marks=[span(text, "Kazakhstan")])]
    pieces = excerpt(alert("p", text, earlier_uses=[use()], evidence=evidence))
    assert [piece.text for piece in pieces if piece.tone] == ["Kazakhstan"]
    assert sum(len(piece.text) for piece in pieces) < 160


def test_an_album_shows_the_photo_that_the_explanation_is_about():
    album = {"images": [{"sha256": "a"}, {"sha256": "b"}]}
    evidence = [claim("caption", "yes", -9, image=0), claim("earlier_use", weight=8, image=1)]
    uses = [use(image=1), use(image=0)]
    verdict = alert("p", TEXT, post=album, evidence=evidence, earlier_uses=uses)
    assert (main_photo(verdict), main_use(verdict)) == (1, 0)
    on_pixels = verdict.model_copy(update={"basis": "pixels"})
    assert (main_photo(on_pixels), main_use(on_pixels)) == (0, 1)


@settings(max_examples=50)
@given(st.text("aé 😀\n"), st.lists(st.tuples(st.integers(-5, 40), st.integers(-5, 40))))
def test_marks_lose_no_character_whatever_their_ranges(text, spans):
    verdict = alert("p", f"x{text}", evidence=[claim(span=each) for each in spans])
    assert "".join(piece.text for piece in passages(verdict, 0)[0].pieces) == f"x{text}"
