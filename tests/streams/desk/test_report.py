"""The report in a real browser."""

import json

import pytest
from playwright.sync_api import expect

from cutline.commands.demo import bundled_photo
from cutline_models.errors import BadInput
from cutline_schemas.review import Review
from cutline_streams.desk.photos import sha256_of
from cutline_streams.formats.inputs import Input
from tests.streams.desk.conftest import CUTLINE, publish
from tests.streams.desk.events import HOSTILE, alert, claim, retraction, span, use
from tests.support.cluster import Cluster, post

HORSE = "A horse gallops on the beach in Normandy"


def on_disk(name):
    return {"path": str(bundled_photo(name)), "sha256": sha256_of(bundled_photo(name).read_bytes())}


def write(path, events):
    path.write_text("\n".join(event.model_dump_json() for event in events))
    return path


def report(cluster, *arguments):
    out = cluster.folder / "report.html"
    result = cluster.run("report", *arguments, "--out", out, command=CUTLINE)
    assert result.returncode == 0, result.stderr
    return out.as_uri()


@pytest.fixture(scope="module")
def scanned(broker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    rocket = {"images": [on_disk("rocket")]}
    honest = {"verdict": "consistent", "basis": None, "source": None}
    where = claim(
        question="In Normandy?", span=span(HORSE, "Normandy"), image=1, region=(0, 0, 1, 1)
    )
    broken = Input(json.dumps(post(4, "<h1>broken")).encode(), line=7)
    events = [
        alert("1", "A rocket", post=rocket | {"url": "https://social.example/1"}, **honest),
        alert("changed", "A cat", post={"images": [on_disk("cat") | {"sha256": "0"}]}, **honest),
        alert("low", "Past the limit", score=0.01, **honest),
        *(
            alert(name, HOSTILE, post=rocket | {"url": "javascript:alert(3)"})
            for name in ('"><b>', "2")
        ),
        alert(
            "horse", HORSE, post={"images": [on_disk("cat"), on_disk("rocket")]}, evidence=[where]
        ),
        alert("old", "Paris today", post=rocket, earlier_uses=[use("L’été à Orléans")]),
        broken.dead_letter(BadInput("image_unreadable", "is damaged"), "p4"),
    ]
    return report(Cluster(broker, folder), write(folder / "scan.jsonl", events), "--limit", 5)


def test_users_text_stays_text_and_reposts_share_a_card(visit, scanned):
    page = visit(scanned)
    card = page.locator(".card", has_text="Floods hit")
    assert card.locator("blockquote").text_content() == HOSTILE
    expect(card.locator(".reposts li b")).to_have_text(["2", '"><b>'])
    links = page.locator("a").evaluate_all("links => links.map(a => a.href)")
    assert (links, page.locator("script").count()) == (["https://social.example/1"], 1)
    expect(page.locator(".card", has_text="A cat").locator("figure")).to_have_text(
        "This photo is gone or has changed."
    )


def test_totals_filter_and_search_narrows(visit, scanned):
    page = visit(scanned)
    cards = page.locator(".card:visible")
    expect(cards).to_have_count(6)
    page.get_by_role("button", name="1 dead letter").click()
    expect(cards.locator("blockquote")).to_have_text("<h1>broken")
    expect(cards).to_contain_text("Line 7")
    page.get_by_role("button", name="4 out of context").click()
    expect(cards).to_have_count(4)
    page.keyboard.press("/")
    page.keyboard.type("L'ETE orleans")
    expect(cards.locator(".post blockquote")).to_have_text("Paris today")


def test_pointing_at_a_claim_shows_its_words_and_its_region(visit, scanned):
    card = visit(scanned).locator(".card", has_text="gallops")
    card.get_by_text("In Normandy?").hover()
    expect(card.locator("mark.lit")).to_have_text("Normandy")
    expect(card.locator(".post > .photo .region:visible")).to_have_count(1)


def test_blur_lifts_only_on_a_click_and_outlasts_a_reload(visit, scanned):
    page = visit(scanned)
    frame = page.locator(".frame").first
    page.get_by_role("button", name="Blur photos").click()
    page.reload()
    frame.hover()
    expect(frame.locator("img")).not_to_have_css("filter", "none")
    frame.click()
    expect(frame.locator("img")).to_have_css("filter", "none")
    frame.click()
    expect(page.locator("#viewer img")).to_be_visible()


def test_focus_never_hides_under_the_bar(visit, scanned):
    page = visit(scanned, viewport={"width": 740, "height": 500})
    for key in ["j", "j", "j", "k", *["Shift+Tab"] * 4]:
        page.keyboard.press(key)
        bar, focused = page.locator("nav").bounding_box(), page.locator(":focus").bounding_box()
        assert focused["y"] >= bar["y"] + bar["height"]


def test_the_input_is_never_overwritten(cluster, tmp_path):
    results = write(tmp_path / "scan.jsonl", [alert("p", "A lie")])
    (tmp_path / "link.html").symlink_to(results)
    result = cluster.run("report", results, "--out", tmp_path / "link.html", command=CUTLINE)
    assert (result.returncode, "would overwrite" in result.stderr) == (2, True)
    assert json.loads(results.read_text())["post_id"] == "p"


def test_totals_leave_out_what_was_retracted_and_upheld_cases_are_marked(visit, cluster):
    names = ["upheld", "overturned", "edited", "deleted"]
    upheld, *gone = (alert(name, f"Words later {name}") for name in names)
    cleared = alert("cleared", "A joke", earlier_uses=[use(gone[2].post.text, post_id="deleted")])
    publish(cluster, "alerts", upheld, cleared, *gone)
    publish(cluster, "retractions", retraction(cleared, "overturned", overturned_by="moderator"))
    publish(cluster, "retractions", *(retraction(each, each.post_id) for each in gone))
    publish(cluster, "reviews", Review(post_id="upheld", decision="upheld", moderator="Ana"))
    page = visit(report(cluster))
    expect(page.locator(".chip")).to_have_text(["1 out of context", "1 retracted"])
    expect(page.locator(".card")).to_contain_text(["Upheld by Ana", "retracted: overturned"])
    assert [name for name in names if f"Words later {name}" in page.content()] == ["upheld"]


def test_the_alerts_topic_and_a_replay_make_reports_with_their_inline_photos(
    visit, cluster, tmp_path
):
    images = [{"path": str(bundled_photo("rocket"))}]
    posts = [
        post(number, text, images=images) for number, text in enumerate(["a lie", "honest"] * 2)
    ]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, posts)))
    cluster.worker()
    cluster.run("send", tmp_path / "posts.jsonl", command=CUTLINE)
    cluster.caught_up()
    page = visit(report(cluster))
    expect(page.locator(".post img")).to_have_count(1)
    expect(page.locator(".card")).to_contain_text("2 posts")

    cluster.run("replay", "--threshold", 0.999, "--out", tmp_path / "replay.jsonl")
    page = visit(report(cluster, tmp_path / "replay.jsonl"))
    page.get_by_role("button", name="2 changed").click()
    expect(page.locator(".card:visible").first).to_contain_text("threshold: 0.9 → 0.999")
