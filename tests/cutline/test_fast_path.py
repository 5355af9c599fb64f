"""The default path on this machine, held to plain transformers."""

import json

import numpy as np

from benchmarks.baseline import Baseline
from cutline.commands.demo import bundled_photo
from cutline.settings import load_settings
from cutline_models.detector import Detector

CAPTIONS = {
    "rocket": "A rocket stands on the launch pad at Cape Canaveral",
    "cat": "A tabby cat with green eyes lies on a carpet",
}


def test_scores_and_answers_are_those_of_the_reference(cutline, reader, tmp_path):
    posts = [
        {"id": f"{name}-{about}", "text": text, "images": [{"path": str(bundled_photo(name))}]}
        for name in CAPTIONS
        for about, text in CAPTIONS.items()
        if "rocket" in (name, about)
    ]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, posts)))
    wanted = list(Baseline(Detector(load_settings())).scan(tmp_path / "posts.jsonl"))
    verdicts = list(cutline.scan(posts, folder="/"))
    assert verdicts[0].pipeline.claim_encoder
    ours = [verdict.bias + sum(item.weight for item in verdict.evidence) for verdict in verdicts]
    full_looks = 0
    for verdict, log_odds, reference in zip(verdicts, ours, wanted, strict=True):
        if verdict.verdict == "consistent":  # A glance may have settled it.
            assert reference.log_odds < 0
        else:
            full_looks += 1
            assert abs(log_odds - reference.log_odds) < 0.6
    assert 0 < full_looks < len(verdicts)
    agreeing = []
    for verdict, reference in zip(verdicts, wanted, strict=True):
        (caption,) = reader.read([(verdict.post.text, None)], gated=False)
        yes = {caption.claims[at].question: each[1] > 0 for at, each in reference.claims.items()}
        shown = [item for item in verdict.evidence if item.kind != "caption"]
        agreeing += [(item.answer == "yes") == yes[item.question] for item in shown]
    assert len(agreeing) >= 3
    assert np.mean(agreeing) >= 0.85
