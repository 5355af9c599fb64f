"""Posts that are put aside while their hosts fail, and topics that are made again."""

import signal

import pytest
from faust.types import TP

from cutline_streams.fetch.hosts import Hosts
from cutline_streams.fetch.settings import FetchSettings
from cutline_streams.fetch.wait import Wait
from cutline_streams.kafka.group import checkpoints
from cutline_streams.worker import waiting
from tests.support.cluster import eventually, post

POSTS = TP("posts", 0)


def test_the_committed_offset_stays_at_a_waiting_post_only_while_that_is_near():
    aside = waiting.Waiting()
    aside.add(POSTS, 5, Wait(since=Wait().since - waiting.HOLD_SECONDS - 1), None)
    aside.add(POSTS, 8, Wait(), None)
    near, far = (aside.checkpoint(POSTS, end, None) for end in (20, 2000))
    assert (near.offset, far.offset, far.waiting) == (8, 2000, [5, 8])


@pytest.mark.parametrize(("finished_between", "given_up"), [(9, True), (0, False)])
def test_a_full_room_sheds_posts_only_if_a_pause_would_hold_up_most_others(
    monkeypatch, finished_between, given_up
):
    monkeypatch.setattr(waiting, "MAX_WAITING", 2000)
    aside, hosts = waiting.Waiting(), Hosts(FetchSettings())
    for offset in range(2000):
        aside.add(POSTS, offset, Wait(due=float("inf"), host="dead", failure="HTTP 503"), None)
        for _ in range(finished_between):
            aside.finish(POSTS, -1)
    shed = aside.take_due(hosts)
    assert aside.is_full
    assert bool(shed) == given_up
    assert all(hosts.is_overdue(entry.wait, in_worker=True) for entry in shed)


def test_a_public_hosts_outage_holds_up_nobody_and_heals_even_across_a_kill(cluster, stranger):
    stranger.default = lambda request: request.answer(503, **{"Retry-After": 1})
    down = [post(n, images=[{"url": stranger.url(f"/{n}")}]) for n in range(150)]
    cluster.produce([*down, {"id": "p0", "deleted": True}, post(150)], partition=0)
    first = cluster.worker()

    def noted():
        found = checkpoints(cluster.settings, cluster.settings.group, cluster.topic("posts"), [0])
        return found and found[0].end == 152 and found[0]

    checkpoint = eventually(noted)
    assert checkpoint.offset == checkpoint.waiting[0]
    assert set(checkpoint.waiting) | {0} == set(range(150))
    assert cluster.ids("verdicts") == {"p150"}
    assert len(stranger.requests) < 75
    first.kill()
    stranger.default = b"photo"
    cluster.worker()
    cluster.caught_up()
    judged = [verdict["post_id"] for verdict in cluster.read("verdicts")]
    assert sorted(judged) == sorted(f"p{n}" for n in range(1, 151))
    assert cluster.count("dead_letters") == 0


def test_a_topic_that_is_made_again_under_a_paused_worker_is_read_from_its_start(cluster):
    cluster.produce(map(post, range(20)), partition=0)
    worker = cluster.worker("--session-timeout", 60)
    cluster.caught_up()
    worker.send_signal(signal.SIGSTOP)
    cluster.recreate("posts")
    cluster.produce(map(post, range(20, 50)), partition=0)
    worker.send_signal(signal.SIGCONT)
    cluster.caught_up()
    assert cluster.ids("verdicts") == {f"p{n}" for n in range(50)}
    assert "a topic was made again" in worker.log.read_text()
