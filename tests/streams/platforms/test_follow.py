import base64
import json

from tests.support.bluesky import Jetstream
from tests.support.broker import free_port
from tests.support.cluster import eventually, get
from tests.support.mastodon import Mastodon


def histories(cluster):
    """What each key's records say, in order. A key on two partitions fails."""
    found, homes = {}, {}
    for record in cluster.messages("posts"):
        key, event = record.key().decode(), json.loads(record.value())
        assert homes.setdefault(key, record.partition()) == record.partition()
        found.setdefault(key, []).append(event.get("text", "deleted"))
    return found


def has_cursor(cluster, service):
    return service.clients and cluster.count("progress")


def test_jetstream_loses_nothing_through_a_disconnection_and_a_kill(cluster, serve, start):
    jetstream, listen = serve(Jetstream()), f"127.0.0.1:{free_port()}"
    follower = start("follow", "jetstream")
    eventually(lambda: has_cursor(cluster, jetstream))
    follower.kill()  # Before any event has come
    follower.wait()
    posts = [jetstream.post("while it was dead")]

    follower = start("follow", "jetstream")
    eventually(lambda: cluster.count("posts") == 1)
    jetstream.failures += [503, (429, {"Retry-After": "1"})]
    jetstream.disconnect()
    posts += [jetstream.post("while it was cut off") for _ in range(20)]
    eventually(lambda: cluster.count("posts") >= 21)
    assert histories(cluster).keys() == set(posts)
    assert cluster.count("posts") == 21, "the overlap was published again"
    assert jetstream.requests[-1][0] - jetstream.requests[-2][0] >= 1

    for number in range(300):
        posts.append(jetstream.post("in the rush"))
        if number == 150:
            follower.kill()
    jetstream.delete(posts[100])
    follower = start("follow", "jetstream", "--listen", listen)
    eventually(lambda: histories(cluster).get(posts[100], [])[-1:] == ["deleted"])
    eventually(lambda: histories(cluster).keys() == set(posts))
    assert 'cutline_follow_connected{stream="jetstream"} 1' in get(f"http://{listen}/metrics")[1]
    follower.terminate()
    assert follower.wait(30) == 0

    before = cluster.count("posts")
    start("follow", "jetstream")
    last = jetstream.post("after a clean stop")
    eventually(lambda: last in histories(cluster))
    assert cluster.count("posts") == before + 1


def test_jetstream_2_reaches_a_worker_of_any_input_format(cluster, serve, start):
    jetstream = serve(Jetstream(version=2))
    first = jetstream.post("a lie", b"photo")
    jetstream.commit("did:plc:ana", "like", "create", "app.bsky.feed.like", record={})
    jetstream.commit("did:plc:ana", "broken", "create", record={"text": "x", "embed": "?"})
    jetstream.account("did:plc:away", "deactivated")
    jetstream.account("did:plc:gone", "deleted")
    cluster.worker("--input-format", "mastodon")
    start("follow", "jetstream", "--since", "2020-01-01")
    (alert,) = eventually(lambda: cluster.read("alerts"))
    assert (alert["post_id"], alert["post"]["public"]) == (first, True)
    assert alert["post"]["revision"] == jetstream.events[0]["commit"]["cid"]
    cluster.caught_up()
    assert histories(cluster).keys() == {first, "did:plc:gone"}
    (letter,) = eventually(lambda: cluster.read("dead_letters"))
    assert b'"rkey": "broken"' in base64.b64decode(letter["original"])


def test_mastodons_timeline_fills_what_its_stream_missed(cluster, serve, start):
    mastodon = serve(Mastodon())
    mastodon.post("before the start", late=3600)
    live = mastodon.post("just before the start")
    follower = start("follow", "mastodon")
    eventually(lambda: has_cursor(cluster, mastodon))
    edited, deleted = mastodon.post("first"), mastodon.post("brief")
    mastodon.edit(edited, "second")
    mastodon.edit(edited, "first")
    mastodon.delete(deleted)
    eventually(lambda: cluster.count("posts") == 5)

    mastodon.down = True
    mastodon.disconnect()
    missed = [mastodon.post("cut off") for _ in range(90)]
    missed.append(mastodon.post("slow to be distributed", late=10))
    mastodon.down = False
    eventually(lambda: histories(cluster).keys() >= set(missed))
    found = histories(cluster)
    assert (found[edited], found[deleted]) == (["first", "second", "first"], ["brief", "deleted"])
    assert all(len(found[number]) == 1 for number in missed)

    follower.kill()
    missed += [mastodon.post("killed") for _ in range(50)]
    start("follow", "mastodon")
    eventually(lambda: histories(cluster).keys() == {live, edited, deleted, *missed})


def test_a_wrong_token_ends_with_the_cause(serve, start):
    serve(Mastodon())
    follower = start("follow", "mastodon", CUTLINE_MASTODON_TOKEN="wrong-secret")
    assert follower.wait(60) == 2
    assert "HTTP 401" in follower.log.read_text()
    assert "wrong-secret" not in follower.log.read_text()
