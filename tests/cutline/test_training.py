"""`train`, `evaluate` and `calibrate` from end to end, on a small set that is made here."""

import json
import random
import time
from datetime import UTC, datetime, timedelta

import pytest

from cutline import Cutline, SetupError
from cutline.commands.demo import bundled_photo
from cutline_models.pixels.ranker.ranker import SHIPPED, Ranker
from cutline_models.runtime.checkpoints import SMALL_BACKBONE
from tests.cutline.test_cli import CUTLINE, run
from tests.models.pixels.test_ranker import made_up, verdict

SMALL = ["--backbone", SMALL_BACKBONE]
THINGS = {
    "cat": "cat",
    "rocket": "rocket",
    "coffee": "cup of coffee",
    "temple": "pagoda",
    "astronaut": "astronaut",
}
PLACES = ["Paris", "Texas", "Japan"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, choose = tmp_path_factory.mktemp("training"), random.Random(0).choice
    rows = []
    for group in range(150):
        own = choose(list(THINGS))
        other = choose([name for name in THINGS if name != own])
        place = choose(PLACES)
        for kind, name, said in [
            ("true", own, own),
            ("swapped", other, own),
            ("miscaptioned", own, other),
        ]:
            rows.append(
                {
                    "id": len(rows),
                    "text": f"The {THINGS[said]} in {place}",
                    "images": [{"path": str(bundled_photo(name))}],
                    "label": "consistent" if kind == "true" else "out_of_context",
                    "group": group,
                    "kind": kind,
                }
            )
    (folder / "posts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    methods = [f"--method={name}" for name in ("cosine", "vote", "paper", "cutline")]
    result = run("train", "posts.jsonl", *SMALL, *methods, "--false-alarm-rate", 0.05, cwd=folder)
    assert result.returncode == 0, result.stderr
    return folder


def test_every_method_learns_and_is_measured_in_both_tables(folder):
    flags = ["--train", "posts.jsonl", "--false-alarm-rate", 0.05, "--plots", "plots", "--json"]
    figures = json.loads(run("evaluate", "posts.jsonl", *SMALL, *flags, cwd=folder).stdout)
    table = figures["table_1"]["true against swapped"]
    gated = table.pop("Cutline, with the gate")
    assert list(table) == ["Caption cosine", "The paper without its ranker", "The paper", "Cutline"]
    assert all(row["auc"]["low"] > 0.8 for row in table.values())
    assert gated["coverage"]["value"] <= table["Cutline"]["coverage"]["value"]
    (evidence,) = figures["evidence"].values()
    assert evidence["changed_first"]["value"] > evidence["changed_by_chance"]["value"]
    assert figures["table_2"]["Cutline"]["lead_at_1"]["low"] > 0
    assert sorted(path.name for path in (folder / "plots").iterdir()) == [
        "calibration.png",
        "roc.png",
    ]


def test_the_papers_ranker_serves_verdicts_by_a_vote(folder):
    with Cutline(backbone=SMALL[1], ranker=folder / "paper.safetensors") as cutline:
        verdict = cutline.check(bundled_photo("cat"), "The rocket in Texas")
    assert verdict.score > 0.5
    assert len({abs(item.weight) for item in verdict.evidence} - {0}) == 1
    assert "caption" not in {item.kind for item in verdict.evidence}


def test_a_generative_answerer_serves_once_a_ranker_is_trained_for_it(folder):
    models = {"backbone": SMALL_BACKBONE, "answerer": "Salesforce/blip-vqa-base"}
    flags = [f"--{name}={value}" for name, value in models.items()]
    result = run(
        "train", "posts.jsonl", *flags, "--out", "blip", "--false-alarm-rate", 0.05, cwd=folder
    )
    assert result.returncode == 0, result.stderr
    with Cutline(**models, ranker=folder / "blip") as cutline:
        verdict = cutline.check(bundled_photo("cat"), "The cat in a rocket")
    answers = {item.question: item.answer for item in verdict.evidence}
    assert (answers["Is the photo about the cat?"], answers["Is the photo about a rocket?"]) == (
        "yes",
        "no",
    )
    assert verdict.pipeline.answerer.startswith("Salesforce/blip-vqa-base@")


def test_a_calibration_keeps_the_weights_and_refuses_another_pipeline(folder):
    flags = ["--ranker", "cutline.safetensors", "--alerts-per-hour", 50, "--posts-per-hour", 1000]
    assert run("calibrate", "posts.jsonl", *SMALL, *flags, cwd=folder).returncode == 0
    before, after = (
        Ranker.load(folder / f"{name}.safetensors") for name in ("cutline", "calibrated")
    )
    made = after.card.calibration
    assert (after.label, made.false_alarm_rate, made.honest_posts) == (before.label, 0.05, 150)
    after.check(made.made_for)
    with pytest.raises(SetupError, match="Run `cutline calibrate` again"):
        after.check(made.made_for.model_copy(update={"parser": "amrlib@1"}))
    with pytest.raises(SetupError, match="cutline train"):
        after.check(made.made_for.model_copy(update={"backbone": "other@1"}))


def test_calibrate_takes_its_scores_from_a_time_on_the_verdicts_topic(cluster, tmp_path):
    ranker = Ranker.load(SHIPPED / "large/cutline.safetensors")
    sample = verdict(ranker, made_up(1024, 0, 1, 1))
    ours = {**ranker.card.trained_with.model_dump(), "ranker": ranker.label}
    sample.pipeline = sample.pipeline.model_copy(update=ours)

    def publish(scores, day):
        events = (sample.model_copy(update={"score": s, "case_id": str(s)}) for s in scores)
        stamp = int(1000 * (time.time() - day * 86400))
        cluster.produce([e.model_dump_json() for e in events], topic="verdicts", timestamp=stamp)

    publish([0.9999, 0.9998], 3)
    publish([number / 1000 for number in range(1000)] + [0.999] * 20, 1)
    since = (datetime.now(UTC) - timedelta(days=2)).isoformat()
    flags = ["--since", since, "--false-alarm-rate", 0.01, "--out", tmp_path / "ours"]
    result = cluster.run("calibrate", *flags, command=CUTLINE, HF_HOME=str(tmp_path / "no-models"))
    assert result.returncode == 0, result.stderr
    made = Ranker.load(tmp_path / "ours")
    assert (made.card.calibration.threshold, made.card.calibration.honest_posts) == (0.995, 1000)
    assert made.label == ranker.label
    assert not (tmp_path / "no-models").exists()


def test_posts_without_labels_are_refused_with_the_cause(tmp_path):
    (tmp_path / "posts.jsonl").write_text('{"id": 1, "text": "A cat"}')
    result = run("train", tmp_path / "posts.jsonl", *SMALL)
    assert result.returncode == 2
    assert "line 1: label" in result.stderr
