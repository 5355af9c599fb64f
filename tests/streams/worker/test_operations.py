"""Probes, metrics, the first day and the doctor, on a real broker."""

import time

import pytest
from confluent_kafka import TopicPartition

from cutline_streams.kafka.topics import topic_configs
from tests.support.broker import free_port
from tests.support.cluster import eventually, get, post


def watched(cluster, *flags, **environment):
    address = f"127.0.0.1:{free_port()}"
    cluster.worker("--listen", address, *flags, **environment)
    return lambda path: get(f"http://{address}/{path}")


def test_a_worker_is_ready_when_warm_and_fails_liveness_only_when_stuck(cluster, tmp_path):
    stall = tmp_path / "stall"
    stall.touch()
    ask = watched(cluster, "--stuck-after", 1, STAND_IN_STALL=str(stall))
    eventually(lambda: ask("alive")[0] == 200)
    assert ask("ready") == (503, "the models are not warm")
    stall.unlink()
    eventually(lambda: ask("ready")[0] == 200)
    time.sleep(2)
    assert ask("alive")[0] == 200
    stall.touch()
    cluster.produce([post(1)])
    eventually(lambda: ask("alive") == (503, "the encode stage has finished nothing for 1 s"))
    stall.unlink()
    eventually(lambda: ask("alive")[0] == 200)
    assert ask("router/")[0] == 404


def test_a_worker_that_waits_on_a_dependency_is_alive_and_says_so(cluster, host):
    host.default = 503
    cluster.produce(post(n, images=[{"url": host.url("/a")}]) for n in range(100))
    ask = watched(cluster, "--stuck-after", 0.5, "--own-hosts", host.address)
    eventually(lambda: len(host.requests) > 80)
    assert ask("alive")[0] == 200
    assert 'cutline_waiting_posts{dependency="own_host"} 0.0' not in ask("metrics")[1]


def test_a_shadow_has_its_own_group_and_publishes_no_alert(cluster):
    cluster.produce([post(1, "a lie"), b"junk"])
    live, worker = cluster.settings, cluster.worker("--shadow")
    cluster.settings = type(live)(**{**live.model_dump(), "shadow": True})
    cluster.caught_up()
    assert (cluster.ids("verdicts"), cluster.count("dead_letters")) == ({"p1"}, 1)
    for topic in ([], ["verdicts"]):
        assert "OUT OF CONTEXT" in cluster.run("tail", "--shadow", *topic, "--no-follow").stdout
    assert "publishes nothing to alerts" in cluster.run("tail", "--shadow", "alerts").stderr
    cluster.settings = live
    assert [cluster.count(name) for name in ("alerts", "verdicts", "dead_letters")] == [0, 0, 0]
    assert cluster.committed() == 0
    assert '"posts": 2, "group"' in worker.log.read_text()


@pytest.mark.parametrize(("hours_ago", "wanted"), [(None, {"p3", "p4"}), (2, {"p2", "p3", "p4"})])
def test_a_start_applies_to_a_new_group_only(cluster, hours_ago, wanted):
    now = int(time.time())
    for number, hours in ((1, 3), (2, 1)):
        cluster.produce([post(number)], timestamp=1000 * (now - 3600 * hours))
    start = now - 3600 * hours_ago if hours_ago else "latest"
    first = cluster.worker("--start", start)
    eventually(lambda: "partitions assigned" in first.log.read_text())
    cluster.produce([post(3)])
    cluster.caught_up()
    first.terminate()
    first.wait(30)
    cluster.produce([post(4)])
    cluster.worker("--start", start)
    cluster.caught_up()
    assert cluster.ids("verdicts") == wanted


def test_posts_that_expired_unjudged_are_reported_and_the_worker_goes_on(cluster):
    cluster.produce([post(0)], partition=0)
    first = cluster.worker()
    cluster.caught_up()
    first.terminate()
    first.wait(30)
    cluster.produce(map(post, range(1, 10)), partition=0)
    (deleted,) = cluster.admin.delete_records(
        [TopicPartition(cluster.topic("posts"), 0, 5)]
    ).values()
    deleted.result()
    assert "Retention removed 4 posts" in cluster.run("doctor").stdout
    second = cluster.worker()
    cluster.caught_up()
    assert "retention removed posts before they were judged" in second.log.read_text()
    assert cluster.count("verdicts") == 6


def test_topics_are_created_as_stated_and_pass_the_doctor(cluster):
    assert "run `cutline topics`" in cluster.run("doctor").stdout
    assert cluster.run("topics", "--retention-days", 30, "--replication", 1).returncode == 0
    configs = topic_configs(cluster.settings, cluster.settings.topics)
    assert configs[cluster.topic("verdicts")]["cleanup.policy"] == "delete"
    assert configs[cluster.topic("pipelines")]["cleanup.policy"] == "compact"
    result = cluster.run("doctor")
    assert (result.returncode, "can be audited for 30 days" in result.stdout) == (0, True)
    assert "only 3 workers" in cluster.run("topics", "--partitions", 4).stderr


def test_a_compacted_verdicts_topic_is_refused(cluster):
    cluster.create("verdicts", {"cleanup.policy": "compact"})
    result = cluster.run("worker")
    assert (result.returncode, "erases the audit record" in result.stderr) == (2, True)
