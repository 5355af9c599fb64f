"""The desk in a real browser, on real Kafka. The tests write the worker's events themselves."""

import signal

import pytest
from confluent_kafka import Message
from playwright.sync_api import expect

from cutline.commands.demo import bundled_photo
from cutline_schemas.review import Review
from cutline_streams.desk.photos import sha256_of
from tests.streams.desk.conftest import publish, start_desk
from tests.streams.desk.events import HOSTILE, alert, claim, retraction, served, span, use
from tests.support.photos import photo, saved

ARABIC = "رائدة فضاء في الرياض عام 2023"


def test_a_moderator_works_through_the_queue_by_keyboard(visit, cluster):
    viral = [alert(f"v{n}", "A viral lie", priority=0.6, language="en") for n in range(3)]
    joke = alert("j", "L’été à Paris", priority=0.9, language="fr")
    last = alert("l", "The last", priority=0.1)
    publish(cluster, "alerts", last, joke, *viral)
    cluster.produce([b"not a review", None], topic="reviews")
    page = visit(start_desk(cluster))
    rows, caption = page.locator(".row .excerpt"), page.locator("#case blockquote")
    expect(rows).to_have_text(["A viral lie", "L’été à Paris", "The last"])
    expect(page.locator(".reposts li")).to_have_count(3)

    page.keyboard.press("r")
    page.keyboard.type("our 2019 photo\n1")
    expect(caption).to_have_text("L’été à Paris")
    page.keyboard.press("u")
    expect(caption).to_have_text("The last")
    page.keyboard.press("z")
    expect(caption).to_have_text("L’été à Paris")
    expect(rows).to_have_text(["L’été à Paris", "The last"])
    page.keyboard.press("5")
    expect(rows).to_have_text(["The last"])
    reviews = [each for each in cluster.messages("reviews") if each.key()]
    reviews = [
        Review.model_validate_json(m.value()) for m in sorted(reviews, key=Message.timestamp)
    ]
    assert [(r.post_id, r.decision, r.moderator, r.reason) for r in reviews] == [
        ("v0", "upheld", "Ana", "Wrong place: our 2019 photo"),
        ("j", "upheld", "Ana", None),
        ("j", "undone", "Ana", None),
        ("j", "overturned", "Ana", "Joke or satire"),
    ]
    assert (reviews[0].verdict_id, reviews[0].case_id) == (viral[0].id, viral[0].case_id)

    # Another desk has nothing but the topics to go by.
    page = visit(start_desk(cluster))
    expect(page.locator(".row .excerpt")).to_have_text(["The last"])
    page.get_by_role("button", name="Summary").click()
    expect(page.locator("tr", has_text="French")).to_contain_text("100%")
    expect(page.locator("tr", has_text="Pixels")).to_contain_text("50%")
    page.get_by_role("button", name="Decided").click()
    expect(page.locator(".row")).to_have_count(2)
    page.keyboard.press("/")
    page.keyboard.type("l'ete")
    expect(page.locator(".row .excerpt")).to_have_text(["L’été à Paris"])
    expect(page.locator("#status")).to_contain_text("Overturned by Ana")


def test_the_page_holds_still_and_two_moderators_do_not_decide_unawares(visit, cluster):
    first, second, third = (alert(f"p{n}", f"Lie {n}", priority=0.5 / n) for n in (1, 2, 3))
    publish(cluster, "alerts", first, second, third)
    url = start_desk(cluster)
    ana = visit(url)
    rows, caption = ana.locator(".row .excerpt"), ana.locator("#case blockquote")
    expect(caption).to_have_text("Lie 1")
    before = caption.bounding_box(), rows.first.bounding_box()
    publish(cluster, "alerts", alert("urgent", "Lie 0", priority=1), alert("again", "Lie 1"))
    publish(cluster, "retractions", retraction(third, "deleted"))
    expect(ana.locator("#new")).to_have_text("Show 1 new case")
    expect(ana.locator(".reposts li")).to_have_count(2)
    expect(rows).to_have_text(["Lie 1", "Lie 2"])
    assert (caption.bounding_box(), rows.first.bounding_box()) == before
    ana.keyboard.press("n")
    expect(rows).to_have_text(["Lie 0", "Lie 1", "Lie 2"])
    expect(caption).to_have_text("Lie 1")

    ben = visit(url)
    ben.locator("#name").click()
    ben.locator("#moderator").fill("Ben")
    ben.keyboard.press("Enter")
    ben.locator(".row", has_text="Lie 1").click()
    expect(ben.locator("#readers")).to_contain_text("Ana")
    expect(ana.locator("#readers")).to_contain_text("Ben")
    ana.route("**/api/pulse", lambda route: route.abort())  # Her page will be out of date.
    expect(ana.locator("#trouble")).to_have_text("The desk does not answer.")
    ben.keyboard.press("o")
    expect(ben.locator("#case blockquote")).to_have_text("Lie 2")
    ana.keyboard.press("u")
    expect(ana.locator("#toast span")).to_have_text(
        "Ben overturned this case while you had it open."
    )
    expect(ana.locator("#status")).to_contain_text("Overturned by Ben")

    # What is being read is erased: its words go, and no other case slips under the next key.
    publish(cluster, "retractions", retraction(second, "deleted"))
    expect(ben.locator("#status")).to_have_text("This case has left the queue.")
    assert "Lie 2" not in ben.content()
    ben.keyboard.press("u")
    ben.keyboard.press("k")
    expect(ben.locator("#case blockquote")).to_have_text("Lie 0")
    assert [each["moderator"] for each in cluster.read("reviews")] == ["Ben"]


def test_a_decision_shows_as_made_only_once_the_broker_has_it(visit, cluster, broker):
    publish(cluster, "alerts", alert("p", "A lie"))
    page = visit(start_desk(cluster, "--connect-timeout", 3))
    expect(page.locator("#case blockquote")).to_have_text("A lie")
    broker.process.send_signal(signal.SIGSTOP)
    try:
        page.keyboard.press("u")
        expect(page.locator("#toast")).to_contain_text("The decision is not confirmed")
        expect(page.locator("#trouble")).to_contain_text("not up to date")
        expect(page.locator(".row")).to_have_count(1)
    finally:
        broker.process.send_signal(signal.SIGCONT)
    expect(page.locator("#trouble")).to_be_hidden()
    page.keyboard.press("u")
    expect(page.locator("#case")).to_contain_text("The queue is clear")
    assert cluster.count("reviews") == 1


def test_photos_and_users_text_show_as_they_are_on_any_screen(visit, cluster, host, stranger):
    portrait = served(host, "portrait", saved(photo("astronaut").crop((130, 0, 330, 500)), "JPEG"))
    cat = served(host, "cat", saved(photo("cat"), "JPEG"))
    source = use(HOSTILE, image=1, photo_url=cat["url"], url="https://wire.example/1")
    album = alert(
        "album",
        ARABIC,
        post={"images": [cat, portrait], "url": "javascript:alert(3)", "author_id": "\u202e<i>"},
        evidence=[claim("earlier_use", marks=[span(ARABIC, "الرياض")], image=1)],
        earlier_uses=[source],
    )
    # The desk may reach only the operator's own host, of these two private ones.
    unlisted = served(stranger, "private", saved(photo("coffee"), "JPEG"))
    on_disk = {
        "path": str(bundled_photo("cat")),
        "sha256": sha256_of(bundled_photo("cat").read_bytes()),
    }
    refused = alert('"><b>', HOSTILE, post={"images": [unlisted, on_disk]})
    publish(cluster, "alerts", album, refused)
    url = start_desk(cluster, "--own-hosts", host.address)
    page = visit(url, color_scheme="dark")
    large = page.locator(".post > .photo img[src]")
    expect(large).to_have_attribute("alt", "Photo 2 of the post")
    expect(large).to_have_js_property("naturalWidth", 200)
    box = page.locator(".post > .photo .frame").bounding_box()
    assert box["width"] / box["height"] == pytest.approx(200 / 500, abs=0.01)
    expect(page.locator(".post mark.disputed")).to_have_text("الرياض")
    expect(page.locator(".post blockquote")).to_have_css("direction", "rtl")
    expect(page.locator(".legend")).to_contain_text("Conflicts with the earlier use")
    assert page.locator(".earlier blockquote").text_content() == HOSTILE
    links = page.locator("#case a").evaluate_all("links => links.map(a => a.href)")
    assert links == ["https://wire.example/1"]
    expect(page.locator("body")).to_have_css("background-color", "rgb(19, 21, 24)")

    expect(page.locator(".earlier img[src]")).to_be_visible()
    page.keyboard.press("e")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#viewer img")).to_have_js_property("naturalWidth", photo("cat").width)
    page.keyboard.press("u")  # It decides nothing while a photo covers the case.
    page.keyboard.press("Escape")
    page.keyboard.press("j")
    expect(page.locator("#case figcaption")).to_have_text(
        ["This photo is gone or has changed."] * 2
    )
    assert page.locator("#case blockquote").text_content() == HOSTILE
    assert stranger.requests == []

    phone = visit(url, viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    phone.locator(".row").first.tap()
    expect(phone.get_by_role("button", name="Overturn")).to_be_in_viewport(ratio=1)
    assert phone.locator("#case").evaluate("pane => pane.scrollWidth") <= 360
    phone.go_back()
    expect(phone.locator(".row").first).to_be_visible()
    assert cluster.count("reviews") == 0
