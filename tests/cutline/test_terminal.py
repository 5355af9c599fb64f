from cutline.terminal import show
from cutline_schemas.verdict import EarlierUse, Evidence, UnverifiedClaim
from tests.models.pixels.test_ranker import RANKERS, made_up, verdict, width_of


def test_a_verdict_shows_its_quote_its_source_and_what_is_unverified(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    shown = verdict(RANKERS[0], made_up(width_of(RANKERS[0]), 0, 1, 1))
    quote = "filler " * 200 + "[b]Paris\x1b[2J"
    shown.evidence = [
        Evidence(
            kind="earlier_use",
            question="Does the place agree?",
            answer="no",
            weight=3,
            span=None,
            image=0,
            source="image",
            quote=quote,
            marks=[(1403, 1408)],
            rival="Perugia",
        )
    ]
    shown.unverified = [UnverifiedClaim(kind="object", question="A bus?", span=None)]
    use = {"post_id": "a", "text": "", "created_at": None, "trusted": True, "conflict": True}
    source = {"publisher": "The Wire", "url": "https://wire.example/1"}
    shown.earlier_uses = [EarlierUse(**use, **source, standing="archive", image=0)]
    show(shown)
    printed = capsys.readouterr().out
    wanted = ["In the image: …", "[b]Paris", "no: Perugia", "unverified", *source.values()]
    assert [words for words in wanted if words not in printed] == []
    assert "\x1b" not in printed
