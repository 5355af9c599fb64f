"""The report in a real browser."""

import json

import pytest
from playwright.sync_api import expect, sync_playwright

from cutline.commands.demo import bundled_photo
from tests.support.cluster import Cluster, post
from tests.support.programs import chromium

HOSTILE = (
    "Floods hit Valencia </blockquote><script>alert(1)</script><img src=x onerror=alert(2)> {{7*7}}"
)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=chromium(), args=flags)


@pytest.fixture
def visit(browser):
    page = browser.new_page()
    surprises = []
    page.on("dialog", lambda dialog: surprises.append(dialog.message))
    page.on("pageerror", surprises.append)
    page.on("console", lambda message: surprises.append(message.text))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or surprises.append(r.url))
    yield lambda path: page.goto(path.as_uri()) and page
    page.close()
    assert surprises == []


@pytest.fixture(scope="module")
def scanned(cutline, broker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "edited.png").write_bytes(bundled_photo("cat").read_bytes())
    rocket = [{"path": bundled_photo("rocket")}]
    posts = [
        post(1, "A rocket on its launch pad", images=rocket, url="https://social.example/1"),
        post('2"><b>', HOSTILE, images=rocket, url="javascript:alert(3)", author_id="<i>x"),
        post(3, "A tabby cat with green eyes", images=[{"path": folder / "edited.png"}]),
        post(4, "<h1>broken"),
        post(
            5,
            "A horse gallops on the beach in Normandy",
            images=[{"path": bundled_photo("cat")}, *rocket],
        ),
    ]
    (folder / "scan.jsonl").write_text("\n".join(o.model_dump_json() for o in cutline.scan(posts)))
    result = Cluster(broker, folder).run(
        "report", folder / "scan.jsonl", "--out", folder / "report.html"
    )
    assert result.returncode == 0, result.stderr
    return folder / "report.html"


def test_hostile_text_stays_text(visit, scanned):
    page = visit(scanned)
    card = page.locator(".case:has(blockquote:has-text('Floods hit'))")
    assert card.locator("blockquote").text_content() == HOSTILE
    assert 'p2"><b>' in card.locator("footer").text_content()
    assert page.locator("a").evaluate_all("links => links.map(a => a.href)") == [
        "https://social.example/1"
    ]
    assert page.locator("script").count() == 1


def test_totals_filter_and_search_narrows(visit, scanned):
    page = visit(scanned)
    expect(page.locator(".case:visible")).to_have_count(5)
    expect(page.locator(".case").first).to_contain_class("out_of_context")
    page.get_by_role("button", name="2 consistent").click()
    expect(page.locator(".case:visible")).to_have_count(2)
    page.keyboard.press("/")
    page.keyboard.type("TABBY")
    expect(page.locator(".case:visible blockquote")).to_have_text("A tabby cat with green eyes")


def test_pointing_at_a_claim_shows_its_words_and_its_region(visit, scanned):
    card = visit(scanned).locator(".case", has_text="gallops")
    card.get_by_text("Was the photo taken in Normandy?").hover()
    expect(card.locator("mark.lit")).to_have_text("Normandy")
    expect(card.locator(".region:visible")).to_have_count(1)
    assert (
        card.locator("img").evaluate_all("photos => photos.map(p => p.naturalWidth > 0)")
        == [True] * 2
    )


def test_a_photo_that_has_changed_is_not_shown(visit, cutline, cluster, tmp_path):
    (tmp_path / "a.png").write_bytes(bundled_photo("cat").read_bytes())
    (tmp_path / "scan.jsonl").write_text(
        cutline.check(tmp_path / "a.png", "A cat").model_dump_json()
    )
    (tmp_path / "a.png").write_bytes(bundled_photo("coffee").read_bytes())
    cluster.run("report", tmp_path / "scan.jsonl", "--out", tmp_path / "report.html")
    expect(visit(tmp_path / "report.html").locator("figure")).to_have_text(
        "This photo is gone or has changed."
    )


def test_the_alerts_topic_and_a_replay_make_reports_with_their_inline_photos(
    visit, cluster, tmp_path
):
    images = [{"path": str(bundled_photo("rocket"))}]
    posts = [
        post(number, text, images=images) for number, text in enumerate(["a lie", "honest"] * 2)
    ]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, posts + posts[:1])))
    cluster.worker()
    cluster.run("send", tmp_path / "posts.jsonl")
    cluster.caught_up()
    cluster.run("report", "--out", tmp_path / "alerts.html")
    page = visit(tmp_path / "alerts.html")
    expect(page.locator(".case img")).to_have_count(2)
    expect(page.locator(".case").first).to_contain_text("posted 2 times")

    cluster.run("replay", "--threshold", 0.999, "--out", tmp_path / "replay.jsonl")
    cluster.run("report", tmp_path / "replay.jsonl", "--out", tmp_path / "replay.html")
    page = visit(tmp_path / "replay.html")
    page.get_by_role("button", name="3 changed").click()
    expect(page.locator(".case:visible").first).to_contain_text("threshold: 0.9 → 0.999")


def test_an_earlier_use_stands_beside_its_post_as_text(visit, cutline, broker, tmp_path):
    cup = [{"path": bundled_photo("coffee")}]
    posts = [
        post("<old>", HOSTILE, images=cup, created_at="2019-05-01"),
        post("new", "A cup of espresso served in Rome today", images=cup, created_at="2026-05-01"),
    ]
    (tmp_path / "scan.jsonl").write_text(list(cutline.scan(posts))[1].model_dump_json())
    Cluster(broker, tmp_path).run("report", tmp_path / "scan.jsonl", "--out", tmp_path / "r.html")
    earlier = visit(tmp_path / "r.html").locator(".earlier.conflict")
    assert earlier.locator("q").text_content() == HOSTILE
    assert "2019-05-01, post p<old>" in earlier.text_content()
