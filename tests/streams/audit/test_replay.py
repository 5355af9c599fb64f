import json
import time
from collections import Counter
from datetime import UTC, datetime

import pytest
from confluent_kafka import TopicPartition

from cutline_schemas.verdict import Verdict
from cutline_streams.audit.comparison import compare
from tests.support.cluster import Cluster, eventually, post

HOUR = 3_600_000
START = int(time.time() * 1000) - 10 * HOUR


def judged(cluster, *flags):
    worker = cluster.worker(*flags)
    cluster.caught_up()
    worker.terminate()
    worker.wait(30)


def replay(cluster, *flags, **environment):
    run = cluster.run("replay", *flags, **environment)
    return run, [json.loads(line) for line in run.stdout.splitlines()]


def statuses(results):
    return Counter(result["status"] for result in results)


@pytest.fixture(scope="module")
def history(broker, tmp_path_factory):
    """Three hours of 100 posts each, on three partitions, and one that is not JSON."""
    cluster = Cluster(broker, tmp_path_factory.mktemp("history"))
    for hour in range(3):
        posts = map(post, range(100 * hour, 100 * hour + 100))
        cluster.produce(posts, timestamp=START + hour * HOUR, partition=hour)
    cluster.produce([b"not json"], timestamp=START + 3 * HOUR, partition=0)
    judged(cluster)
    yield cluster
    cluster.close()


def test_the_same_pipeline_changes_nothing_and_touches_nothing(history):
    def state():
        return history.committed(), [
            history.count(name) for name in ("alerts", "verdicts", "dead_letters")
        ]

    before = state()
    run, results = replay(history, "--batch-size", 5)
    assert (run.returncode, statuses(results)) == (0, {"same": 301})
    assert state() == before


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        (
            [
                "--since",
                datetime.fromtimestamp((START + HOUR / 2) / 1000, UTC),
                "--until",
                START + 2 * HOUR,
            ],
            range(100, 200),
        ),
        (["--offsets", "0:10-12", "--offsets", "2:98-"], [10, 11, 12, 298, 299]),
        (["--post-id", "p7", "--post-id", "p250"], [7, 250]),
    ],
    ids=["time", "offsets", "ids"],
)
def test_a_range_selects_its_posts(history, flags, wanted):
    run, results = replay(history, *flags)
    assert sorted(int(result["post_id"][1:]) for result in results) == list(wanted)
    assert run.returncode == 0


def test_a_post_that_is_not_there_is_not_passed_in_silence(history):
    run, _ = replay(history, "--post-id", "p7", "--post-id", "nobody")
    assert run.returncode == 3
    assert "nobody" in run.stderr


def test_another_threshold_shows_what_would_have_changed(history):
    run, results = replay(history, "--threshold", 0.6)
    wanted = {v["post_id"] for v in history.read("verdicts") if 0.6 < v["score"] <= 0.9}
    changed = [result for result in results if result["status"] == "changed"]
    assert {result["post_id"] for result in changed} == wanted
    assert changed[0]["changes"] == [
        "outcome: inconclusive (weak_evidence) → out_of_context",
        "threshold: 0.9 → 0.6",
    ]
    assert run.returncode == 1


def test_a_fingerprint_brings_back_its_pipeline_after_an_upgrade(history):
    recorded = history.read("verdicts")[0]["pipeline"]
    assert json.loads(history.run("pipelines", recorded["fingerprint"]).stdout) == recorded
    upgraded = {"CUTLINE_THRESHOLD": "0.6", "CUTLINE_RANKER": "a-newer-ranker"}
    run, results = replay(history, "--pipeline", recorded["fingerprint"], **upgraded)
    assert (run.returncode, statuses(results)) == (0, {"same": 301})


@pytest.mark.parametrize(
    ("score", "precision", "status"),
    [
        (0.895, "float32", "borderline"),
        (0.85, "float32", "changed"),
        (0.85, "int8", "borderline"),
        (0.75, "int8", "changed"),
    ],
)
def test_a_flip_is_borderline_only_within_the_tolerance(history, score, precision, status):
    alert = Verdict.model_validate({**history.read("alerts")[0], "score": 0.905})
    flipped = alert.model_copy(update={"score": score, "verdict": "inconclusive"})
    flipped.precision = precision
    assert compare(alert, flipped)[0] == status


@pytest.mark.parametrize(
    ("glance", "full", "basis", "status"),
    [
        (0.49, 0.7, None, "borderline"),
        (0.4, 0.7, None, "changed"),
        (0.49, 0.95, "pixels", "changed"),
    ],
)
def test_a_glance_at_its_limit_may_go_either_way(history, glance, full, basis, status):
    alert = Verdict.model_validate(history.read("alerts")[0])
    settled = alert.model_copy(update={"score": glance, "verdict": "consistent", "basis": None})
    verdict = "out_of_context" if basis else "inconclusive"
    looked = alert.model_copy(update={"score": full, "verdict": verdict, "basis": basis})
    assert compare(settled, looked)[0] == compare(looked, settled)[0] == status


def test_a_killed_replay_resumes_and_keeps_its_end(cluster, tmp_path):
    out = tmp_path / "audit.jsonl"
    cluster.produce(map(post, range(300)))
    first = cluster.start("replay", "--out", out, STAND_IN_SECONDS="0.02")
    eventually(lambda: out.exists() and out.read_bytes().count(b"\n") > 20)
    first.kill()
    first.wait()
    with out.open("ab") as file:
        file.write(b'{"cut": ')
    cluster.produce(map(post, range(300, 320)))
    assert cluster.run("replay", "--out", out, "--threshold", 0.7).returncode == 2
    assert cluster.run("replay", "--out", out).returncode == 3
    results = [json.loads(line) for line in out.read_text().splitlines()]
    assert sorted(int(result["post_id"][1:]) for result in results) == list(range(300))
    assert statuses(results) == {"missing": 300}


def test_retention_that_has_eaten_the_range_is_reported(cluster):
    cluster.produce(map(post, range(10)), partition=0)
    judged(cluster)
    (deleted,) = cluster.admin.delete_records(
        [TopicPartition(cluster.topic("posts"), 0, 4)]
    ).values()
    deleted.result()
    for flags in (["--offsets", "0:0-9"], ["--since", START]):
        run, results = replay(cluster, *flags)
        assert (run.returncode, statuses(results)) == (3, {"same": 6})
        assert "retention has removed offsets 0 to 3 of partition 0" in run.stderr


def test_a_photo_that_is_gone_or_changed_is_reported_and_a_store_outlives_it(
    cluster, stranger, tmp_path
):
    stranger.routes = {f"/{number}": b"photo %d" % number for number in range(3)}
    cluster.produce(
        (post(n, images=[{"url": stranger.url(f"/{n}")}]) for n in range(3)), partition=0
    )
    judged(cluster, "--photo-store", tmp_path / "store")
    stranger.routes.update({"/1": 404, "/2": b"another"})
    run, results = replay(cluster)
    assert [result["status"] for result in results] == ["same", "photo_gone", "photo_changed"]
    assert run.returncode == 3
    run, results = replay(cluster, "--photo-store", tmp_path / "store")
    assert (run.returncode, statuses(results)) == (0, {"same": 3})
