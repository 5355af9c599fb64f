"""The worker's photo memory on real Kafka, with stand-ins for the models."""

import base64
import json
import time
from functools import cache

import jsonschema
import pytest

from tests.support import edits
from tests.support.broker import free_port
from tests.support.cluster import ROOT, eventually, get, post
from tests.support.photos import photo

YEAR = 365 * 86_400_000


@cache
def images(name):
    return [{"data": base64.b64encode(edits.jpeg(photo(name))).decode()}]


def showing(number, text, name="cat", **fields):
    return post(number, text, images=images(name), **fields)


def settle(cluster, events, **record):
    cluster.produce(events, **record)
    cluster.caught_up()


def review(cluster, post_id, decision):
    cluster.produce([{"post_id": post_id, "decision": decision}], topic="reviews", partition=0)


def bases(cluster):
    return {alert["post_id"]: alert["basis"] for alert in cluster.read("alerts")}


def retracted(cluster):
    return sorted({(each["post_id"], each["cause"]) for each in cluster.read("retractions")})


def stats(cluster):
    return json.loads(cluster.run("memory", "stats").stdout)


def replayed(cluster, *flags):
    return [json.loads(line) for line in cluster.run("replay", *flags).stdout.splitlines()]


def archive(cluster, *posts):
    (cluster.folder / "archive.jsonl").write_text("\n".join(map(json.dumps, posts)))
    return cluster.run("memory", "import", cluster.folder / "archive.jsonl")


@pytest.fixture
def either(cluster, location):
    """PostgreSQL gets a large machine's processes, in which children search and write."""
    cluster.environment["CUTLINE_MEMORY"] = location
    if "://" in location:
        cluster.environment["CUTLINE_PREPARE_PROCESSES"] = "2"
    return cluster


def test_uses_meet_in_one_batch_by_the_brokers_time_and_outlive_kill_9(either):
    old = int(time.time() * 1000) - 3 * YEAR
    either.create("posts", {"retention.ms": "-1"})
    either.produce([showing(2, "honest today")], partition=0)
    either.produce([showing(1, "honest then")], timestamp=old, partition=1)
    either.produce(
        [showing(3, "honest, backdated", "rocket", created_at="2001-01-01")], partition=2
    )
    worker = either.worker("--batch-wait", 1)
    either.caught_up()
    worker.kill()
    either.worker()
    settle(either, [showing(4, "honest today again"), showing(5, "honest today", "rocket")])
    eventually(lambda: "p2" in bases(either))  # If p1 missed its batch, it is late evidence.
    assert bases(either) == {"p2": "earlier_post", "p4": "earlier_post"}


def test_reviews_edits_and_deletions_retract_and_are_remembered(either):
    listen = f"127.0.0.1:{free_port()}"
    either.worker("--listen", listen)
    lies = [showing(1, "a lie"), showing(2, "the second lie"), showing(3, "lie three")]
    settle(either, [*lies, showing(4, "honest but false")])
    for post_id, decision in [
        ("p1", "overturned"),
        ("p4", "upheld"),
        ("p0", "upheld"),
        ("p1", "?"),
    ]:
        review(either, post_id, decision)
    eventually(lambda: either.count("dead_letters") == 2 and either.count("retractions"))
    assert {each["error"] for each in either.read("dead_letters")} == {
        "unknown_post",
        "invalid_review",
    }
    either.produce([None], key="p3")
    reposts = [showing(5, "A lie!"), showing(6, "honest but false"), showing(7, "a lie", "rocket")]
    settle(either, [lies[0], showing(2, "honest now"), *reposts])
    eventually(lambda: "p4" in bases(either))
    assert retracted(either) == [("p1", "overturned"), ("p2", "edited"), ("p3", "deleted")]
    alerts = either.read("alerts")
    assert sorted(alert["post_id"] for alert in alerts) == ["p1", "p2", "p3", "p4", "p6", "p7"]
    assert bases(either)["p6"] == "archive"
    schema = json.loads((ROOT / "schemas/retraction.schema.json").read_text())
    for retraction in either.read("retractions"):
        jsonschema.validate(retraction, schema)
        assert retraction["verdict_id"] in {alert["id"] for alert in alerts}
    assert (
        "RETRACTED  edited" in either.run("tail", either.topic("retractions"), "--no-follow").stdout
    )
    either.run("report", "--out", either.folder / "report.html")
    page = (either.folder / "report.html").read_text()
    assert ("retracted: overturned" in page, "lie three" in page) == (True, False)
    overturned = 'cutline_reviews_total{basis="pixels",decision="overturned"} 1.0'
    assert overturned in get(f"http://{listen}/metrics")[1]


def test_a_second_delivery_of_everything_changes_nothing(cluster):
    cluster.produce([showing(1, "a lie"), showing(1, "honest"), showing(2, "lie two")])
    cluster.produce([showing(3, "a lie"), {"id": "p3", "deleted": True}, showing(4, "lie four")])
    cluster.produce([showing(4, "honest"), showing(4, "lie four")])
    outputs = []
    for group in ("first", "second"):
        cluster.settings.group = cluster.environment["CUTLINE_GROUP"] = (
            cluster.topic("posts") + group
        )
        worker = cluster.worker()
        cluster.caught_up()
        worker.terminate()
        worker.wait()
        ids = [{each["id"] for each in cluster.read(name)} for name in ("alerts", "verdicts")]
        outputs.append((*ids, retracted(cluster), stats(cluster)["posts"]))
    assert outputs[0] == outputs[1]
    assert retracted(cluster) == [("p1", "edited"), ("p3", "deleted"), ("p4", "edited")]
    assert [verdict["post_id"] for verdict in cluster.read("verdicts")].count("p3") == 1


def test_erasure_reaches_the_photo_store_and_replay_says_so(either, tmp_path):
    store = ["--photo-store", tmp_path / "photos"]
    assert archive(either, showing("w", "honest wire", "temple")).returncode == 0
    either.worker(*store)
    posts = [showing(1, "honest secret"), showing(2, "honest", "rocket", author_id="u")]
    settle(either, [*posts, showing(3, "honest elsewhere", "temple")], partition=0)
    assert bases(either) == {"p3": "archive"}
    assert len(list((tmp_path / "photos").glob("*/*"))) == 3
    settle(either, [None], key="p1", partition=0)
    forgotten = either.run("memory", "forget", "--author", "u", "--post", "pw", *store)
    assert forgotten.stdout == "Erased 2 posts\n"
    assert (len(list((tmp_path / "photos").glob("*/*"))), stats(either)["photos"]) == (1, 1)
    results = replayed(either, *store)
    firsts = {result["post_id"]: result["status"] for result in reversed(results)}
    assert firsts == dict.fromkeys(["p1", "p2", "p3"], "erased")
    assert "secret" not in str(results)
    settle(either, posts[:1])
    assert (len(list((tmp_path / "photos").glob("*/*"))), stats(either)["posts"]) == (1, 1)


def test_replay_uses_the_record_and_neither_it_nor_a_shadow_nor_a_scan_writes(either):
    worker = either.worker()
    settle(either, [showing(1, "honest elsewhere")])
    worker.terminate()
    worker.wait()
    imported = archive(either, showing("w", "honest wire"), post(9, images=[{"path": "missing"}]))
    assert (imported.returncode, json.loads(imported.stdout)["post_id"]) == (1, "p9")
    before = {**stats(either), "bytes": 0}
    assert [result["status"] for result in replayed(either)] == ["same"]
    either.produce([showing(2, "honest elsewhere"), showing(3, "honest", "rocket")])
    either.worker("--shadow")
    shadow = ["tail", "--shadow", "--all", "--json", "--count", 3]
    lines = eventually(lambda: either.run(*shadow).stdout.splitlines())
    assert {v["post_id"] for v in map(json.loads, lines) if v["basis"]} == {"p2"}
    (either.folder / "posts.jsonl").write_text(json.dumps(showing(4, "honest elsewhere")))
    for flags, basis in (([], "archive"), (["--no-memory"], None)):
        scanned = either.run("scan", either.folder / "posts.jsonl", *flags)
        assert json.loads(scanned.stdout)["basis"] == basis
    assert {**stats(either), "bytes": 0} == before


def test_a_worker_waits_for_postgresql_and_says_so(cluster, postgres):
    cluster.environment["CUTLINE_MEMORY"] = postgres.database()
    worker = cluster.worker()
    settle(cluster, [showing(1, "honest")])
    postgres.kill()
    try:
        cluster.produce(showing(number, "honest") for number in range(2, 20))
        starting = cluster.worker()
        for each in (worker, starting):
            eventually(lambda each=each: '"dependency": "memory"' in each.log.read_text())
        starting.terminate()
        assert starting.wait(20) == 0
        assert "does not answer" in cluster.run("memory", "stats").stderr
        assert (cluster.committed(), cluster.count("dead_letters")) == (1, 0)
    finally:
        postgres.start()
    cluster.caught_up()
    assert stats(cluster)["posts"] == 19
    assert "hunter2" not in worker.log.read_text()


@pytest.mark.parametrize("command", [["stats"], ["forget", "--post", "p1"]])
def test_a_memory_that_is_not_there_is_named(cluster, command):
    result = cluster.run("memory", *command)
    assert (result.returncode, "There is no photo memory" in result.stderr) == (2, True)
