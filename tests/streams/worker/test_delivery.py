import json
import re
import time
from datetime import UTC, datetime

from tests.support.cluster import post


def test_alerts_reach_osprey_and_dsa_topics_with_their_trace_headers(cluster):
    names = {
        "osprey_topic": f"{cluster.settings.group}-osprey",
        "dsa_topic": f"{cluster.settings.group}-dsa",
    }
    cluster.settings = cluster.settings.model_copy(update=names)
    trace, posted = (
        ("traceparent", b"00-" + b"a" * 32 + b"-" + b"b" * 16 + b"-01"),
        int(time.time() * 1000),
    )
    lie = post(1, "Maria Lopez tells a lie", created_at="2026-10-29T18:00:00Z")
    cluster.produce(
        [lie, lie, post(2, "honest")], headers=[trace, ("authorization", b"x")], timestamp=posted
    )
    cluster.worker("--osprey-topic", names["osprey_topic"], "--dsa-topic", names["dsa_topic"])
    cluster.caught_up()
    for name in ("alerts", "osprey", "dsa"):
        assert [(m.key(), m.headers()) for m in cluster.messages(name)] == [(b"p1", [trace])] * 2
    action, repeat = cluster.read("osprey")
    assert action["data"]["action_id"] == repeat["data"]["action_id"] < 2**63
    assert (action["data"]["action_id"] >> 22) + 1_420_070_400_000 == posted
    assert datetime.fromisoformat(action["send_time"]) <= datetime.now(UTC)
    assert action["data"]["data"] in cluster.read("alerts")
    facts, day = cluster.read("dsa")[0], str(datetime.fromtimestamp(posted / 1000, UTC).date())
    assert re.fullmatch(r"[\w-]+", facts["puid"])
    assert (facts["automated_detection"], facts["content_date"]) == ("Yes", day)
    assert "Maria" not in json.dumps(facts)
