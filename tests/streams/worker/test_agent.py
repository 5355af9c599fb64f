"""The worker on a real Apache Kafka, with stand-ins for the models."""

import json
import os
import signal
import time

import jsonschema
import pytest
from confluent_kafka import Producer

from cutline_schemas.dead_letter import DeadLetter
from tests.support.broker import free_port
from tests.support.cluster import ROOT, eventually, post


def letters(cluster):
    return [DeadLetter.model_validate_json(m.value()) for m in cluster.messages("dead_letters")]


def test_each_post_gets_one_verdict_and_each_accusation_an_alert(cluster):
    cluster.produce(post(number) for number in range(300))
    worker = cluster.worker()
    cluster.caught_up()
    verdicts = cluster.read("verdicts")
    assert sorted(verdict["post_id"] for verdict in verdicts) == sorted(f"p{n}" for n in range(300))
    accused = {v["post_id"]: v for v in verdicts if v["verdict"] == "out_of_context"}
    assert 0 < len(accused) < 300
    assert {alert["post_id"]: alert for alert in cluster.read("alerts")} == accused
    assert all(
        m.key().decode() == json.loads(m.value())["post_id"] for m in cluster.messages("verdicts")
    )
    jsonschema.validate(verdicts[0], json.loads((ROOT / "schemas/verdict.schema.json").read_text()))
    worker.terminate()
    assert worker.wait(30) == 0


def test_bad_input_is_dead_lettered_with_its_bytes_and_its_neighbours_go_on(
    cluster, tmp_path, host
):
    (tmp_path / "secret").write_text("secret")
    bad = {
        b"\xff not json": "invalid_json",
        b"": "invalid_json",
        b'{"text": "no id"}': "invalid_post",
        json.dumps(
            post(90, images=[{"path": str(tmp_path / "secret")}])
        ).encode(): "image_forbidden",
        json.dumps(
            post(91, images=[{"url": host.url("/a?token=hunter2")}])
        ).encode(): "image_forbidden",
    }
    cluster.produce([post(1), *bad, None, post(2)], partition=0)
    worker = cluster.worker()
    cluster.caught_up()
    assert {letter.original: letter.error for letter in letters(cluster)} == bad
    assert cluster.ids("verdicts") == {"p1", "p2"}
    assert "hunter2" not in worker.log.read_text()


def test_a_post_that_crashes_or_hangs_the_model_cannot_loop_a_partition(cluster):
    poison = [post(100, "CRASH"), post(101, "HANG"), post(102, "RAISE")]
    cluster.produce([*map(post, range(5)), *poison, *map(post, range(5, 10))], partition=0)
    cluster.worker("--model-timeout", 1)
    cluster.caught_up()
    assert {(x.post_id, x.error) for x in letters(cluster)} == {
        (p["id"], "model_failed") for p in poison
    }
    assert cluster.ids("verdicts") == {f"p{number}" for number in range(10)}


def test_a_stalled_model_commits_nothing_and_blames_no_post(cluster, tmp_path):
    worker = cluster.worker("--model-timeout", 0.5, STAND_IN_STALL=str(tmp_path / "stall"))
    eventually(lambda: "partitions assigned" in worker.log.read_text())
    (tmp_path / "stall").touch()
    cluster.produce(map(post, range(20)))
    eventually(lambda: worker.log.read_text().count("stage is down") >= 3)
    assert cluster.committed() == 0
    (tmp_path / "stall").unlink()
    cluster.caught_up()
    assert (len(cluster.ids("verdicts")), cluster.count("dead_letters")) == (20, 0)


def test_nothing_is_committed_past_a_post_that_is_not_finished(cluster, stranger):
    stranger.default = stranger.stall
    slow = [post(1000 + n, images=[{"url": stranger.url(f"/{n}")}]) for n in range(100)]
    cluster.produce([post(0), *slow, *map(post, range(1, 200))], partition=0)
    cluster.worker()
    eventually(lambda: cluster.count("verdicts") == 200)  # The slow host holds up no other post.
    time.sleep(2)
    assert cluster.committed() == 1
    stranger.released.set()
    cluster.caught_up()
    assert cluster.count("verdicts") == 300


def test_kill_9_and_rebalances_lose_nothing_and_duplicates_share_an_id(cluster):
    cluster.produce(map(post, range(1500)))
    slow = {"STAND_IN_SECONDS": "0.01"}
    first = cluster.worker(**slow)
    eventually(lambda: cluster.count("verdicts") > 50)
    second = cluster.worker(**slow)
    eventually(lambda: "partitions assigned" in second.log.read_text())
    first.kill()
    cluster.worker()
    time.sleep(1)
    second.terminate()
    cluster.caught_up()
    verdicts = cluster.read("verdicts")
    assert {verdict["post_id"] for verdict in verdicts} == {f"p{n}" for n in range(1500)}
    assert len({verdict["id"] for verdict in verdicts}) == 1500


def test_sigterm_finishes_and_commits_the_posts_in_hand(cluster):
    cluster.produce(map(post, range(600)))
    worker = cluster.worker(STAND_IN_SECONDS="0.02")
    eventually(lambda: cluster.count("verdicts") > 20)
    worker.terminate()
    assert worker.wait(30) == 0
    assert cluster.committed() == cluster.count("verdicts") < 600


def test_a_broker_restart_loses_nothing_and_stops_no_worker(cluster):
    cluster.produce(map(post, range(600)))
    worker = cluster.worker(STAND_IN_SECONDS="0.01")
    eventually(lambda: cluster.count("verdicts") > 50)
    cluster.broker.kill()
    cluster.broker.start()
    cluster.caught_up(120)
    assert cluster.ids("verdicts") == {f"p{number}" for number in range(600)}
    assert worker.poll() is None


def test_a_worker_that_was_frozen_past_its_session_rejoins(cluster):
    cluster.produce(map(post, range(400)))
    worker = cluster.worker(STAND_IN_SECONDS="0.01")
    eventually(lambda: cluster.count("verdicts") > 20)
    worker.send_signal(signal.SIGSTOP)
    time.sleep(6)
    worker.send_signal(signal.SIGCONT)
    cluster.caught_up()
    assert len(cluster.ids("verdicts")) == 400


def test_an_aborted_transaction_is_not_judged_and_its_gap_is_no_obstacle(cluster):
    cluster.create_all()
    producer = Producer({**cluster.client, "transactional.id": cluster.settings.group})
    producer.init_transactions()
    for number in range(30):
        producer.begin_transaction()
        producer.produce(cluster.topic("posts"), json.dumps(post(number)), partition=0)
        producer.flush()
        producer.abort_transaction() if number % 3 == 0 else producer.commit_transaction()
    cluster.worker()
    cluster.caught_up()
    assert cluster.ids("verdicts") == {f"p{number}" for number in range(30) if number % 3}


def test_a_compacted_topic_is_read_to_its_end(cluster):
    config = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    cluster.create("posts", config)
    cluster.produce([post(number if number % 5 == 0 else 1) for number in range(100)], partition=0)
    time.sleep(0.3)
    cluster.produce([post(100)], partition=0)
    eventually(lambda: len(cluster.messages("posts")) == 22)
    cluster.worker()
    cluster.caught_up()
    assert cluster.count("verdicts") == 22


def test_every_compression_is_read(cluster):
    for number, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        cluster.produce([post(number, "text " * 500)], {"compression.type": codec})
    cluster.worker()
    cluster.caught_up()
    assert cluster.count("verdicts") == 4


def test_a_post_of_many_megabytes_fits_in_its_dead_letter(cluster):
    original = os.urandom(20_000_000)
    cluster.produce([original])
    cluster.worker()
    cluster.caught_up()
    assert [letter.original == original for letter in letters(cluster)] == [True]


def test_an_output_that_is_too_large_leaves_a_dead_letter_that_can_be_redriven(cluster):
    for name in ("verdicts", "dead_letters"):
        cluster.create(name, {"max.message.bytes": "3000"})
    cluster.produce([*map(post, range(20)), post(20, "long " * 2000)], partition=0)
    cluster.worker()
    cluster.caught_up()
    (letter,) = letters(cluster)
    assert (letter.error, letter.original, letter.source.offset) == ("output_too_large", None, 20)
    assert cluster.count("verdicts") == 20
    assert cluster.run("redrive").returncode == 0
    assert [event["id"] for event in cluster.read("posts")].count("p20") == 2


def test_an_output_that_cannot_be_written_stops_the_worker_without_a_commit(cluster):
    cluster.create("dead_letters", {"max.message.bytes": "100"})
    cluster.produce([post(0), b"not json", post(1)], partition=0)
    worker = cluster.worker()
    assert worker.wait(60) == 2
    assert "max.message.bytes" in worker.log.read_text()
    assert cluster.committed() <= 1


def test_an_outage_of_an_own_host_pauses_consumption(cluster, host):
    host.default = 503
    cluster.produce(post(n, images=[{"url": host.url(f"/{n}")}]) for n in range(400))
    cluster.worker("--own-hosts", host.address, "--fetch-deadline", 0.2)
    eventually(lambda: len(host.requests) > 80)
    assert len(set(host.requests)) <= 32
    host.default = b"photo"
    cluster.caught_up()
    assert (cluster.count("verdicts"), cluster.count("dead_letters")) == (400, 0)


def test_a_strangers_outage_leaves_dead_letters_that_are_redriven_once(cluster, stranger):
    stranger.default = 503
    cluster.produce(
        [b"not json", *(post(n, images=[{"url": stranger.url(f"/{n}")}]) for n in range(50))]
    )
    cluster.worker("--fetch-deadline", 0.5)
    cluster.caught_up()
    assert cluster.count("dead_letters") == 51
    stranger.default = b"photo"
    runs = [cluster.run("redrive", "--dry-run"), cluster.run("redrive"), cluster.run("redrive")]
    assert [len(run.stdout.splitlines()) for run in runs] == [50, 50, 0]
    cluster.caught_up()
    assert cluster.count("verdicts") == 50


@pytest.mark.parametrize("command", ["worker", "tail"])
def test_a_broker_that_is_not_there_is_named(cluster, command):
    address = f"127.0.0.1:{free_port()}"
    result = cluster.run(command, "--brokers", address, "--connect-timeout", 1)
    assert result.returncode == 2
    assert f"Kafka at {address} did not answer" in result.stderr
