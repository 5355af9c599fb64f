import signal
import time
from datetime import UTC, datetime, timedelta

from cutline_schemas.verdict import Verdict
from cutline_streams.kafka.group import committed
from tests.streams.platforms.events import alert, retraction
from tests.support.bluesky import Ozone
from tests.support.cluster import eventually
from tests.support.mastodon import Mastodon
from tests.support.receivers import Slack, Webhook


def publish(cluster, *events):
    topic = "alerts" if isinstance(events[0], Verdict) else "retractions"
    cluster.produce([each.model_dump(mode="json") for each in events], topic=topic)


def lag(cluster, destination):
    group, partitions = f"{cluster.settings.group}.forward.{destination}", [0, 1, 2]
    return sum(
        cluster.count(name)
        - sum(committed(cluster.settings, group, cluster.topic(name), partitions).values())
        for name in ("alerts", "retractions")
    )


def settled(cluster, *destinations):
    eventually(lambda: not any(lag(cluster, name) for name in destinations))


def ids(items, field="id"):
    return sorted(item[field] for item in items)


def bluesky_alert(name, **more):
    return alert(name, post_id=f"at://did:plc:{name}/app.bsky.feed.post/1", revision="bafy", **more)


def test_reposts_are_folded_and_only_what_was_sent_is_retracted(cluster, serve, start):
    webhook, slack = serve(Webhook()), serve(Slack())
    reposts = [alert(f"a{number}") for number in range(6)]
    private, released = alert("private", "c2", public=False), alert("released", "c3")
    early, overtaken = alert("early", "c4"), alert("overtaken", "c5")
    without_public = released.model_dump(mode="json")
    del without_public["post"]["public"]
    publish(cluster, *reposts[:3], reposts[0], private, early)
    cluster.produce([without_public, b"junk"], topic="alerts")
    publish(cluster, retraction(early, "deleted"), retraction(overtaken))
    forwarder = start("forward", "webhook", "slack", "--fold-seconds", 3600)
    settled(cluster, "webhook", "slack")
    assert (len(webhook.deliveries), len(slack.messages)) == (1, 1)
    assert ids(webhook.alerts) == ["a0", "a1", "a2"]
    assert "in 3 posts" in slack.messages[0]["text"]

    publish(cluster, *reposts[3:], overtaken, alert("other", "c6"))
    eventually(lambda: len(webhook.deliveries) == len(slack.messages) == 2)
    forwarder.terminate()
    assert forwarder.wait(30) == 0
    assert ids(webhook.alerts) == ["a0", "a1", "a2", "other"]
    assert lag(cluster, "slack") >= 3, "reposts that wait were committed"

    publish(cluster, *map(retraction, [*reposts[:2], reposts[0], reposts[5], private, released]))
    start("forward", "webhook", "slack", "--fold-seconds", 0.1)
    settled(cluster, "webhook", "slack")
    assert (len(webhook.deliveries), len(slack.messages)) == (4, 4)
    assert ids(webhook.retractions, "verdict_id") == ["a0", "a1"]
    assert ids(webhook.alerts) == ["a0", "a1", "a2", "a3", "a4", "other"]
    assert "2 alerts no longer stand" in slack.messages[2]["text"]
    assert "2 more posts" in slack.messages[3]["text"]
    assert slack.requests[3][0] - slack.requests[2][0] >= 1
    assert "words of" not in str([record.value() for record in cluster.messages("progress")])


def test_nothing_is_committed_until_it_is_accepted_and_one_refusal_blocks_no_other(
    cluster, serve, start
):
    webhook = serve(Webhook())
    webhook.failures += [(307, {"Location": "/elsewhere"}), (429, {"Retry-After": "1"})]
    webhook.refused_cases.add("c1")
    publish(cluster, alert("refused"), alert("fine", "c2"))
    forwarder = start("forward", "webhook")
    eventually(lambda: webhook.alerts)
    assert webhook.requests[2][0] - webhook.requests[1][0] >= 1
    eventually(lambda: "HTTP 400" in forwarder.log.read_text())
    assert ids(webhook.alerts) == ["fine"]
    assert lag(cluster, "webhook") >= 1
    webhook.refused_cases.clear()
    settled(cluster, "webhook")
    assert ids(webhook.alerts) == ["fine", "refused"]
    assert {path for _, path in webhook.requests} == {"/hook?key=url-secret"}
    assert "url-secret" not in forwarder.log.read_text()

    # Offsets mean nothing on a topic that is made again.
    forwarder.send_signal(signal.SIGSTOP)
    cluster.recreate("alerts")
    publish(cluster, *(alert(f"new{number}", "c3") for number in range(12)))
    forwarder.send_signal(signal.SIGCONT)
    eventually(lambda: len(webhook.alerts) == 14)


def test_a_kill_between_acceptance_and_the_answer_reports_nothing_twice(cluster, serve, start):
    services = webhook, ozone, mastodon = serve(Webhook()), serve(Ozone()), serve(Mastodon())
    destinations = "webhook", "ozone", "mastodon"
    status = alert("m1", post_id=mastodon.post("a lie"), author_id="7")
    publish(cluster, bluesky_alert("b1"), bluesky_alert("b2"), status)
    for service in services:
        service.hang = True
    forwarder = start("forward", *destinations)
    eventually(lambda: webhook.deliveries and ozone.events and mastodon.reports)
    forwarder.kill()
    forwarder.wait()
    for service in services:
        service.hang = False
    # Neither a new repost nor a retraction may change the notice that was on its way.
    publish(cluster, bluesky_alert("b3"))
    publish(cluster, retraction(bluesky_alert("b2")), retraction(status))
    start("forward", *destinations, "--fold-seconds", 0)
    settled(cluster, *destinations)

    assert webhook.deliveries[0] == webhook.deliveries[1]
    assert ids(webhook.alerts) == ["b1", "b2", "b3", "m1"]
    assert ids(webhook.retractions, "verdict_id") == ["b2", "m1"]

    def subjects(events):
        return sorted(each["subject"]["uri"].split("/")[2][-2:] for each in events)

    tags = ozone.of_kind("modEventTag")
    assert subjects(ozone.of_kind("modEventReport")) == ["b1", "b3"]
    assert subjects(t for t in tags if t["event"]["add"]) == ["b1", "b2", "b3"]
    assert subjects(t for t in tags if t["event"]["remove"] == ["cutline-case-c1"]) == ["b2"]
    assert subjects(ozone.of_kind("modEventComment")) == ["b2"]
    (report,) = mastodon.reports
    assert (report["status_ids"], report["action_taken"]) == ([status.post_id], True)


def test_mastodon_gets_a_report_for_each_account_and_is_told_to_forward_none(cluster, serve, start):
    mastodon, slack = serve(Mastodon(moderator=False)), serve(Slack())
    alerts = [
        alert(f"a{number}", post_id=mastodon.post("a lie", account), author_id=account, **more)
        for number, (account, more) in enumerate(
            [
                ("7", {"explanation": "Long. " * 500}),
                ("7", {}),
                ("8", {"public": False}),
                ("9", {}),
                ("9", {}),
            ]
        )
    ]
    mastodon.delete(alerts[3].post_id)
    publish(cluster, *alerts)
    earliest = time.monotonic() + 2.9
    reset = (datetime.now(UTC) + timedelta(seconds=3)).isoformat()
    mastodon.failures.append((429, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}))
    start("forward", "mastodon", "slack", "--include-private")
    settled(cluster, "mastodon", "slack")
    assert mastodon.requests[1][0] > earliest
    assert {report["account_id"]: report["status_ids"] for report in mastodon.reports} == {
        "7": [alerts[0].post_id, alerts[1].post_id],
        "8": [alerts[2].post_id],
        "9": [alerts[4].post_id],
    }
    assert not any(report["forward"] for report in mastodon.reports)
    assert [message["text"][-10:] for message in slack.messages] == ["in 4 posts"]

    publish(cluster, retraction(alerts[2]), retraction(alerts[3], "deleted"))
    settled(cluster, "mastodon")
    (withdrawal,) = mastodon.reports[3:]
    assert f"withdraws status {alerts[2].post_id}" in withdrawal["comment"]
