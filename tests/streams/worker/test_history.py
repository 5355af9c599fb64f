"""Redrives, late evidence and takedowns through a real worker on real Kafka."""

import json
import signal
import subprocess
import time

from tests.streams.worker.test_memory import (
    archive,
    replayed,
    retracted,
    review,
    settle,
    showing,
    stats,
)
from tests.support import edits, stand_in
from tests.support.cluster import eventually, post
from tests.support.photos import photo


def standing(cluster):
    taken_back = {each["verdict_id"] for each in cluster.read("retractions")}
    return {alert["post_id"] for alert in cluster.read("alerts") if alert["id"] not in taken_back}


def test_a_redrive_brings_back_only_what_still_stands_and_replays_the_same(cluster, stranger):
    def linked(number, text, **fields):
        return post(number, text, images=[{"url": stranger.url("/a")}], **fields)

    stranger.routes = {"/a": 404}
    cluster.worker()
    settle(cluster, [linked(n, f"lie {n}", author_id=f"u{n}") for n in range(4)])
    settle(cluster, [{"id": "p0", "deleted": True}, post(1, "honest now")])
    cluster.run("memory", "forget", "--author", "u2")
    stranger.routes = {"/a": edits.jpeg(photo("cat"))}
    assert [json.loads(line)["post_id"] for line in cluster.run("redrive").stdout.splitlines()] == [
        "p3"
    ]
    # One that does not have the memory sends them all, and the worker passes them over.
    named = [f"--post-id=p{n}" for n in range(3)]
    blind = cluster.run("redrive", *named, "--memory", cluster.folder / "elsewhere")
    assert len(blind.stdout.splitlines()) == 3
    cluster.caught_up()
    assert sorted(each["post"]["text"] for each in cluster.read("verdicts")) == [
        "honest now",
        "lie 3",
    ]
    (alert,) = cluster.read("alerts")
    assert alert["redriven_from"] in [each["source"] for each in cluster.read("dead_letters")]
    results = [(each["post_id"], each["status"]) for each in replayed(cluster)]
    assert sorted(results) == [
        *[("p0", "erased")] * 2,
        ("p1", "photo_changed"),
        ("p1", "same"),
        *[("p2", "erased")] * 2,
        *[("p3", "same")] * 2,
    ]


def test_late_evidence_reviews_and_trust_reach_posts_that_were_judged(cluster):
    osprey = cluster.settings.osprey_topic = cluster.topic("alerts") + "-osprey"
    cluster.environment["CUTLINE_OSPREY_TOPIC"] = osprey
    worker = cluster.worker("--trusted-authors", "agency")
    settle(cluster, [showing(1, "honest elsewhere"), showing(2, "honest elsewhere", "rocket")])
    settle(cluster, [showing(3, "a lie", "temple"), showing(4, "a lie", "temple")])
    settle(cluster, [showing(5, "honest launch", "rocket", author_id="agency")])
    review(cluster, "p3", "overturned")
    eventually(lambda: standing(cluster) == {"p2"})
    worker.kill()
    archive(cluster, showing("w", "honest wire"))
    review(cluster, "p4", "upheld")
    cluster.worker()
    eventually(lambda: standing(cluster) == {"p1", "p3", "p4"})
    why = {each["post_id"]: each["overturned_by"] for each in cluster.read("retractions")}
    assert why == {"p2": "evidence", "p3": "moderator", "p4": "moderator"}
    actions = [each["data"] for each in cluster.read("osprey")]
    told = {a["data"]["post_id"] for a in actions if a["action_name"] == "cutline_retraction"}
    assert told == set(why)
    results = replayed(cluster)
    assert {result["status"] for result in results} == {"same"}
    assert {r["replayed"]["id"] for r in results} == {v["id"] for v in cluster.read("verdicts")}


def test_a_takedown_keeps_its_case_and_wrong_clocks_accuse_no_one(cluster, tmp_path):
    cluster.create("posts", {"message.timestamp.after.max.ms": str(2**63 - 1)})
    worker = cluster.worker("--photo-store", tmp_path / "photos")
    settle(cluster, [showing(1, "a telling lie"), showing(2, "honest", "temple", public=False)])
    for number, scale in [(3, 1), (4, 10**6)]:
        settle(cluster, [showing(number, "honest", "rocket")], timestamp=int(time.time() * scale))
    worker.send_signal(signal.SIGSTOP)  # So that both are there when it looks.
    review(cluster, "p1", "upheld")
    cluster.produce([None], key="p1")
    worker.send_signal(signal.SIGCONT)
    cluster.caught_up()
    settle(
        cluster, [showing(5, "A telling lie!", public=False), showing(6, "honest today", "rocket")]
    )
    (alert,) = [each for each in cluster.read("alerts") if each["post_id"] != "p1"]
    assert (alert["post_id"], alert["basis"], retracted(cluster)) == (
        "p5",
        "archive",
        [("p1", "deleted")],
    )
    assert [(use["post_id"], use["text"]) for use in alert["earlier_uses"]] == [("", "")]
    assert "a telling lie" not in json.dumps(alert)
    assert (len(list((tmp_path / "photos").glob("*/*"))), stats(cluster)["upheld"]) == (1, 1)


def test_with_no_memory_a_deletion_still_takes_its_files(cluster, tmp_path):
    def files():
        return [path for path in (tmp_path / "photos").rglob("*") if path.is_file()]

    cluster.worker("--no-memory", "--photo-store", tmp_path / "photos")
    settle(cluster, [showing(number, "honest", public=number < 3) for number in range(4)])
    assert len(files()) == 3
    settle(cluster, [{"id": "p0", "deleted": True}, post(1, public=False)])
    assert len(files()) == 1


def test_a_scan_that_is_killed_leaves_no_caption_on_the_disk(cluster, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with subprocess.Popen(
        [*stand_in.COMMAND, "scan", "-"],
        env={**cluster.environment, "TMPDIR": str(scratch)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as scan:
        print(json.dumps(showing(1, "a telling caption")), file=scan.stdin, flush=True)
        assert "telling" in scan.stdout.readline()
        scan.kill()
    assert [path for path in scratch.rglob("*") if path.is_file() and path.stat().st_size] == []
