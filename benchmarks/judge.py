"""What the judge catches and whom it accuses wrongly, on groups kept from its training.

    python -m benchmarks.judge DATA/

DATA is the folder that docs/judge.md describes. Each post's true caption is archived.
"""

import argparse
import random
import re
import tempfile
from collections import defaultdict
from dataclasses import replace
from json import dumps
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.stats import binomtest
from sklearn.feature_extraction.text import TfidfVectorizer

from cutline import Cutline
from cutline.settings import load_settings
from cutline_models.judge.files import JudgeFiles
from cutline_models.judge.stage import Judge
from cutline_models.runtime.device import Device
from cutline_models.training.judge.calibration import hearing_of, score_of
from cutline_models.training.judge.pairs import CONFLICTS, REPEATS
from cutline_models.training.judge.public import PublicData
from cutline_models.training.judge.stories import read_stories
from tests.models.words.drawing import overlaid, screenshot
from tests.support import edits

ALIKE = 0.4
"""The TF-IDF cosine from which a training text may tell the same hoax as a case."""


def show(name, hits):
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    print(f"{name}: {sum(hits)} of {len(hits)}, {np.mean(hits):.1%} ({low:.0%} to {high:.0%})")


def grouped(outcomes, key):
    groups = defaultdict(list)
    for pair, hit in outcomes:
        groups[key(pair)].append(hit)
    return dict(sorted(groups.items()))


def familiar(data, cases):
    """The cases that a story or another data set's training pair resembles."""
    seen = [line.text for story in read_stories("train") for line in story["A"] + story["B"]]
    pairs = PublicData(data, "train", random.Random(0)).as_posted(10**6)
    seen += [text for p in pairs if p.kind in ("cosmos", "5pils") for text in (p.earlier, p.post)]
    texts = [f"{case['true']['text']} {case['miscaptioned']['text']}" for case in cases.values()]
    vectors = TfidfVectorizer(stop_words="english").fit_transform(texts + seen)
    nearest = (vectors[: len(texts)] @ vectors[len(texts) :].T).max(1).toarray().ravel()
    return {group for group, cosine in zip(cases, nearest, strict=True) if cosine > ALIKE}


def words(text):
    return {word[:5] for word in re.findall(r"\w{3,}|\d+", text.lower())}


def marks_a_false_word(pair, finding, case):
    """A false word is one that neither the true caption nor the honest repost has."""
    marked = " ".join(pair.post[slice(*mark)] for mark in finding.words.marks)
    true = words(" ".join(case[kind]["text"] for kind in ("true", "honest") if kind in case))
    return len(marked.split()) <= 8 and bool(words(marked) - true - words("the and for with"))


def on_text(data, public, judge, threshold, most):
    pairs = public.as_posted(most)
    findings = judge(list(map(hearing_of, pairs)))
    outcomes = [(p, score_of(found) > threshold) for p, found in zip(pairs, findings, strict=True)]
    for (kind, lies), hits in grouped(outcomes, lambda p: (p.kind, p.label == CONFLICTS)).items():
        show(f"{kind}, {'caught' if lies else 'accused'}", hits)
    photos = grouped([each for each in outcomes if each[0].kind == "tweets"], lambda p: p.group)
    print(
        f"tweets, mean over {len(photos)} photos: {np.mean([*map(np.mean, photos.values())]):.1%}"
    )
    foreign = [each for each in outcomes if each[0].kind.endswith(("foreign", "wikipedia", "bing"))]
    for key, hits in grouped(foreign, lambda p: (p.lang, p.kind, p.label == CONFLICTS)).items():
        show(f"  {key}", hits)
    known = familiar(data, public.cases)
    lies = [each for each in outcomes if each[0].kind in ("lie", "lie_foreign", "miscaptioned")]
    for kind, hits in grouped(
        [e for e in lies if e[0].group not in known], lambda p: p.kind
    ).items():
        show(f"{kind}, caught, without the {len(known)} cases that training resembles", hits)
    marked = [
        marks_a_false_word(pair, found[0], public.cases[pair.group])
        for (pair, hit), found in zip(outcomes, findings, strict=True)
        if hit and pair.kind in ("lie", "miscaptioned")
    ]
    show("English lies caught whose marks are at most 8 words and hold a false one", marked)
    return {pair.group for pair, hit in outcomes if hit and pair.kind == "miscaptioned"}


def against_the_lie(public, judge, threshold):
    """The miscaption is on record as upheld, and the archive has no true caption."""
    pairs = [p for p in public.against_the_lie() if p.kind not in ("true", "miscaptioned")]
    hearings = map(hearing_of, pairs)
    upheld = [replace(h, uses=[replace(h.uses[0], standing="upheld")]) for h in hearings]
    hits = (score_of(found) > threshold for found in judge(upheld))
    outcomes = zip(pairs, hits, strict=True)
    for (kind, lies), hits in grouped(outcomes, lambda p: (p.kind, p.label == REPEATS)).items():
        show(f"upheld case: {kind}, {'caught' if lies else 'accused'}", hits)


def on_photos(data, public, caught):
    """These posts have no caption, so the pixels play no part."""
    chance, archive, posts = random.Random(0), [], []
    for number, (group, case) in enumerate(public.cases.items()):
        path = (data / "verite" / case["true"]["images"][0]["path"]).resolve()
        archive.append({"id": group, "text": case["true"]["text"], "images": [{"path": str(path)}]})
        photo, draw = Image.open(path).convert("RGB"), (overlaid, screenshot)[number % 2]
        images = {"edited": chance.choice(edits.EDITS)(photo, chance)}
        images |= {
            kind: draw(photo, case[kind]["text"]) for kind in ("lie", "honest") if kind in case
        }
        posts += [
            {"id": f"{kind} {group}", "text": "", "images": [{"data": edits.jpeg(image)}]}
            for kind, image in images.items()
        ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "archive.jsonl").write_text("\n".join(map(dumps, archive)))
        with Cutline(archive=Path(folder, "archive.jsonl")) as cutline:
            verdicts = list(cutline.scan(posts))
    hits = defaultdict(list)
    for verdict in verdicts:
        kind, group = verdict.post_id.split()
        found = any(use.post_id == group for use in verdict.earlier_uses)
        hits[kind].append(found and group in caught if kind == "edited" else bool(verdict.basis))
    show("miscaptioned, caught, and the edited photo found", hits["edited"])
    show("lie in the image, caught", hits["lie"])
    show("honest words in the image, accused", hits["honest"])


def main(data, most):
    settings = load_settings()
    files = JudgeFiles(settings, settings.cache_dir)
    judge = Judge(files, Device(settings.device, settings.dtype))
    public, threshold = (
        PublicData(data, "report", random.Random(0)),
        files.card.thresholds["archive"],
    )
    caught = on_text(data, public, judge, threshold, most)
    against_the_lie(public, judge, threshold)
    on_photos(data, public, caught)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--most", type=int, default=300, help="pairs from each large set")
    main(**vars(parser.parse_args()))
