"""The whole loop in a real browser, on real Kafka. The platforms are loopback servers."""

from playwright.sync_api import expect

from tests.streams.desk.conftest import CUTLINE, start_desk
from tests.support.bluesky import Jetstream
from tests.support.cluster import eventually
from tests.support.photos import photo, saved
from tests.support.receivers import Webhook

LIE, JOKE = "A lie about a rocket", "A lie about a cat"


def test_from_the_firehose_to_a_decision_and_back_out(visit, cluster):
    rocket, cat = (saved(photo(name), "JPEG") for name in ("rocket", "cat"))
    with Jetstream() as sky, Webhook() as hook:
        cluster.environment |= sky.environment | hook.environment
        cluster.worker()
        cluster.start("follow", "jetstream", "--since", "2020-01-01", command=CUTLINE)
        cluster.start("forward", "webhook", "--fold-seconds", 0, command=CUTLINE)
        page = visit(start_desk(cluster))
        expect(page.locator("#case")).to_contain_text("The queue is clear")

        lie = sky.post(LIE, rocket, did="did:plc:ana")
        eventually(lambda: hook.alerts, 120)
        expect(page.locator(".post blockquote")).to_have_text(LIE)
        expect(page.locator(".post img")).to_have_js_property("naturalWidth", photo("rocket").width)
        page.keyboard.press("1")
        expect(page.locator("#case")).to_contain_text("The queue is clear")

        # The worker has the review by the time that it has retracted a later case's alerts.
        jokes = {sky.post(JOKE, cat, did=f"did:plc:{name}") for name in ("ben", "cai")}
        expect(page.locator(".reposts li")).to_have_count(2)
        eventually(lambda: jokes & {alert["post_id"] for alert in hook.alerts})
        page.keyboard.press("5")
        eventually(lambda: hook.retractions)
        assert {(r["post_id"] in jokes, r["cause"]) for r in hook.retractions} == {
            (True, "overturned")
        }
        eventually(lambda: cluster.ids("retractions") == jokes)
        expect(page.locator("#case")).to_contain_text("The queue is clear")

        # After an undo, the posts are judged again and their new alerts stand.
        page.keyboard.press("z")
        eventually(lambda: cluster.count("alerts") == 5)
        expect(page.locator(".row:not(.left) .meta")).to_contain_text("2 posts")

        repost = sky.post(LIE, saved(photo("rocket").resize((480, 320)), "JPEG"), did="did:plc:dev")
        (caught,) = eventually(
            lambda: [a for a in cluster.read("alerts") if a["post_id"] == repost]
        )
        assert (caught["basis"], caught["earlier_uses"][0]["standing"]) == ("archive", "upheld")
        page.get_by_role("button", name="Decided").click()
        expect(page.locator(".reposts h3")).to_contain_text("1 caught since it was upheld")
        page.locator(".reposts").get_by_role("button", name="Show", exact=True).click()
        expect(page.locator("#case h2")).to_have_text("The post repeats a known false claim")
        expect(page.locator(".earlier blockquote")).to_have_text(LIE)
        expect(page.locator(".earlier img[src]")).to_be_visible()

        # No retraction tells of `memory forget`. The words go all the same, also as a quotation.
        forget = (
            "memory",
            "forget",
            "--post",
            lie,
            "--author",
            "did:plc:ben",
            "--author",
            "did:plc:cai",
        )
        assert cluster.run(*forget, command=CUTLINE).returncode == 0
        expect(page.locator(".earlier")).to_have_count(0)
        expect(page.locator("nav [data-view=open]")).to_have_text("Open 0")
        assert "did:plc:ana" not in page.content()
        out = cluster.folder / "report.html"
        assert cluster.run("report", "--out", out, command=CUTLINE).returncode == 0
        shown = [words in out.read_text() for words in (repost, lie, JOKE)]
        assert shown == [True, False, False]
