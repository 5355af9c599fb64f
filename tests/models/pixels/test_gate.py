import pytest

from cutline_models.claims.reader import MOST_PASSAGES
from cutline_models.errors import SetupError
from cutline_models.pixels.gate import Gate
from cutline_models.training.gate import fit_gate, written

REPORT = "Firefighters rescue three people from a burning warehouse in Leeds"


@pytest.mark.parametrize(
    "text",
    [
        "Happy birthday to my best friend, love you so much!!",
        "Be yourself. Everyone else is already taken",
        "ugh why am i like this lol",
    ],
)
def test_an_ordinary_caption_is_passed_over_unless_a_person_asks(reader, text):
    (passed_over,), (asked,) = (reader.read([(text, None)], gated) for gated in (True, False))
    assert (passed_over.reports, passed_over.passages, passed_over.parser) == (False, (), None)
    assert (asked.reports, asked.parser) == (False, "spacy")


def test_a_report_passes_however_it_is_dressed(reader):
    forms = [
        REPORT,
        REPORT.upper(),
        f'["{REPORT}"]',
        f"RT @ana: {REPORT} 😱 https://t.example/x #lol",
    ]
    captions = reader.read([(text, None) for text in forms], gated=True)
    assert all(caption.reports and caption.claims for caption in captions)
    assert len({caption.passages[0].report for caption in captions}) == 1


@pytest.mark.parametrize("filler", ["I love day {} so much! ", "Police close road {} in Kent. "])
def test_the_longest_post_gives_a_few_passages_and_its_last_report(reader, filler):
    text = "".join(map(filler.format, range(3000)))[:65_000] + f". {REPORT}"
    (caption,) = reader.read([(text, None)], gated=True)
    assert len(caption.passages) <= MOST_PASSAGES
    assert REPORT in [text[slice(*passage.span)] for passage in caption.passages]


def test_a_gate_is_measured_on_texts_that_it_did_not_learn_from(syntax):
    ordinary = [f"{line} haha" for line in written("chatter")]
    gate = fit_gate(written("descriptions"), [], ordinary, syntax.vectors)
    assert gate.passing["ordinary posts"] == pytest.approx(0.18, abs=0.02)
    assert gate.passing["reports"] > 0.9
    assert Gate(syntax.vectors, gate.weights)(REPORT).report > 0
    with pytest.raises(SetupError, match="100 different"):
        fit_gate([REPORT] * 200, [], ordinary, syntax.vectors)
