"""What the first release stored opens whole. `write.py` had that release write it."""

import gzip
import json
import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from cutline_models.errors import SetupError, Unavailable
from cutline_models.memory import erasure, migrations
from cutline_models.memory.consulting import consult, uses_of
from cutline_models.memory.opening import connect, format_of, migrate_unless_in_use
from cutline_models.memory.recall import enter
from cutline_models.memory.stats import stats
from cutline_schemas.post import Post
from tests.released.write import showing
from tests.support.cluster import Cluster, eventually
from tests.support.memory import Memory


def released(name):
    return gzip.decompress(Path(__file__).with_name(f"{name}.gz").read_bytes())


def restore(location):
    if "://" in location:
        lines = released("memory.sql").decode().splitlines()
        with psycopg.connect(location) as connection:
            connection.execute("\n".join(line for line in lines if not line.startswith("\\")))
    else:
        Path(location).mkdir()
        (Path(location) / "memory.sqlite").write_bytes(released("memory.sqlite"))
    return location


@pytest.fixture
def old(location):
    return restore(location)


def all_uses(database):
    photos = [photo for (photo,) in database.run("SELECT id FROM photos")]
    found = [use for photo in photos for use in consult(database, 0, [photo], "", "", None)]
    return {use.post_id: use for use in uses_of(database, found)}


def test_every_use_review_and_erasure_is_carried_over(old):
    memory = Memory(old)
    uses = memory(all_uses)
    assert {name: (use.text, use.standing) for name, use in uses.items()} == {
        # The first of these had fallen off its photo's list.
        **{f"w{n}": (f"honest wire {n}", "archive") for n in range(9)},
        "check": ("honest hoax", "upheld"),
        "caught": ("honest elsewhere", "post"),
        "overturned": ("a lie", "overturned"),
        "upheld": ("honest but false", "upheld"),
        "edited": ("honest at last", "post"),
        "seconds": ("honest, in seconds", "post"),
    }
    assert (uses["w0"].seen_at.year, uses["seconds"].seen_at.year > 2000) == (2010, True)
    assert (memory(stats).format_version, memory(stats).alerts) == (2, 4)
    for post in (Post(id="deleted"), Post(id="backlog", author_id="u")):
        assert memory(enter, post, memory.stamp(at=1e9)).fate == "erased"
    assert memory.archive("deleted", "A cat") == "erased"
    memory.review("caught", "overturned")
    memory.delete("upheld")
    memory.delete("w1")
    assert [(each.post_id, each.cause) for each in memory.retractions] == [("caught", "overturned")]
    assert memory(erasure.forget, ["w2"], []) == 1
    assert set(uses) ^ set(memory(all_uses)) == {"upheld", "", "w2"}


def die_midway(location):
    migrations._alerts = lambda _: os.kill(os.getpid(), signal.SIGKILL)
    Memory(location)


def test_a_migration_survives_kill_9_and_several_workers(old):
    killed = multiprocessing.get_context("fork").Process(target=die_midway, args=[old])
    killed.start()
    killed.join()
    with closing(connect(old)) as database, database.transaction():
        assert (killed.exitcode, format_of(database)) == (-signal.SIGKILL, 1)

    def start(_):
        while True:
            try:
                return len(Memory(old)(all_uses))
            except Unavailable:
                continue

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(start, range(3))) == [15] * 3


@pytest.mark.parametrize(
    "statement",  # The first that the release runs for a post, a deletion, a review and expiry
    [
        "SELECT key, erased_at FROM erased WHERE key IN ('a', 'b')",
        "SELECT id, post_key FROM posts WHERE post_key = 'a'",
        "SELECT id, version, basis, review FROM alerts WHERE post_key = 'a' ORDER BY raised_at",
        "SELECT id FROM posts WHERE archived = 0 AND stored_at < 1 LIMIT 500",
    ],
    ids=["post", "deletion", "review", "expiry"],
)
def test_an_older_worker_stops_with_a_clear_message_but_not_for_a_reader(old, statement):
    worker = connect(f"{old}?application_name=cutline" if "://" in old else old)
    with worker.transaction():
        assert worker.run(statement) == []
    with pytest.raises(SetupError, match="Upgrade the workers first"):
        migrate_unless_in_use(old)
    Memory(old)
    with pytest.raises(SetupError, match="a newer Cutline has migrated"), worker.transaction():
        worker.run(statement)


def test_an_old_audit_resumes_and_a_new_worker_finds_the_old_photos(broker, tmp_path):
    cluster = Cluster(broker, tmp_path, partitions=1)
    restore(cluster.environment["CUTLINE_MEMORY"])
    events = json.loads(released("events.json").decode().replace("POSTS", cluster.topic("posts")))
    out, done = tmp_path / "audit.jsonl", events.pop("replay").splitlines(keepends=True)
    out.write_text(done[0])
    (tmp_path / "audit.jsonl.plan").write_text(events.pop("plan"))
    try:
        for name, records in events.items():
            values = [value.encode() for _, value in records]
            cluster.produce(values, topic=name, key="key", timestamp=events["posts"][0][0])
        assert "0.1.0" in cluster.run("pipelines").stdout
        cluster.run("replay", "--out", out)
        results = [json.loads(line) for line in out.read_text().splitlines()]
        statuses = [
            [(r["post_id"], r["status"]) for r in rs] for rs in (results, map(json.loads, done))
        ]
        assert statuses[0] == statuses[1]
        assert "the rules are not those of Cutline 0.1.0" in results[1]["changes"][-1]
        cluster.worker("--start", "latest")
        eventually(cluster.committed)
        cluster.produce([showing("new", "honest elsewhere", 1), showing("again", "honest hoax", 2)])
        cluster.caught_up()
        assert {"new", "again"} <= cluster.ids("alerts")
    finally:
        cluster.close()
