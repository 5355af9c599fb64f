"""Importing sources from loopback servers and from files into a real memory."""

from time import monotonic

import pytest

from cutline_models.errors import SetupError
from cutline_models.memory.archive import forget_source
from cutline_streams.sources.crawler import STRIKES
from tests.support.sources import (
    claim_review,
    data_feed,
    encoded,
    item,
    logo,
    media_review,
    ninjs,
    page,
    rss,
    scene,
    tagged,
    xmp,
)

FERRY, GULLS = "A ferry leaves the harbour of Split", "Gulls follow a trawler off Zadar"


@pytest.fixture
def site(stranger):
    stranger.routes |= {f"/{number}.jpg": scene(number) for number in range(1, 6)}
    return stranger


def photos_fetched(site):
    return [path for path in site.requests if ".jpg" in path]


def test_a_second_import_fetches_no_photo_and_a_correction_replaces(world, site, location):
    site.routes["/logo.jpg"] = logo()
    others = item("2", "/2.jpg?Signature=1", GULLS), item("3", "/logo.jpg", "Our logo")
    site.routes["/feed"] = rss(item("1", "/1.jpg", "A ferry in Bari"), *others)
    assert world.imported(site.url("/feed")) == {"added": 2, "no_photo": 1}
    site.requests.clear()
    site.routes["/feed"] = site.routes["/feed"].replace(b"Signature=1", b"Signature=2")
    assert world.imported(site.url("/feed")) == {"known": 2, "no_photo": 1}
    assert site.requests == ["/feed"]

    site.routes["/feed"] = rss(item("1", "/1.jpg", FERRY, "<link>/story</link>"))
    assert world.imported(site.url("/feed")) == {"added": 1}
    (use,) = world.uses(1)
    assert (use.text, use.publisher, use.trusted) == (FERRY, "Harbour Wire", True)
    assert (use.url, use.photo_url) == (site.url("/story"), site.url("/1.jpg"))
    assert world.said(2) == [("archive", GULLS)]


def test_an_unchanged_source_is_not_downloaded_until_it_is_forgotten(world, site):
    site.routes["/feed"] = tagged(rss(item("1", "/1.jpg", FERRY)))
    world.imported(site.url("/feed"))
    assert world.imported(site.url("/feed")) == {"not_modified": 1}
    world.wait(run(world, forget_source, site.url("/feed"), 100))
    assert world.said(1) == []
    assert world.imported(site.url("/feed")) == {"added": 1}


async def run(world, *job):
    return await world.runner.memory.writable.run(*job)


def test_a_photo_without_a_caption_takes_its_pages_or_its_own_or_only_its_date(world, site):
    figure = (
        f"<article><figure><img src='/1.jpg'><figcaption>{FERRY}</figcaption></figure></article>"
    )
    site.routes |= {"/story": page(body=figure), "/2.jpg": scene(2, xmp(GULLS, City="Zadar"))}
    dated = "Nets dry in Pula on 4 March 2019"
    site.routes["/feed"] = rss(
        item("1", "/small.jpg", more="<link>/story</link>"),
        item("2", "/2.jpg"),
        item("3", "/3.jpg", title="Fares rise"),
        item("4", "/4.jpg", title=dated),
    )
    assert world.imported(site.url("/feed")) == {"added": 4}
    assert [world.said(number) for number in (1, 2, 3, 4)] == [
        [("archive", FERRY)],
        [("archive", GULLS)],
        [("post", "Fares rise")],
        [("archive", dated)],
    ]


def test_a_fact_checkers_feed_gives_lies_and_no_true_caption(world, site):
    site.routes["/check"] = page("/1.jpg", claim_review("/check", "Refugees flee Athens"))
    site.routes["/blog"] = page("/2.jpg")
    site.routes["/feed"] = rss(
        item("1", "/1.jpg", "Refugees flee Athens", "<link>/check</link>"),
        item("2", "/2.jpg", "Sharks in Zadar", "<link>/blog</link>"),
    )
    world.imported(site.url("/feed"))
    assert world.said(1) == [("upheld", "Refugees flee Athens")]
    counts = world.imported(site.url("/feed"), source_kind="fact-checks")
    assert (counts["no_review"], world.said(2)) == (1, [])


def test_a_review_takes_its_pages_photo_and_leaves_when_its_rating_changes(world, site):
    site.routes["/check"] = page("/1.jpg")
    lie, other = (claim_review(site.url("/check"), claim) for claim in ("A lie", "Another"))
    true = claim_review(site.url("/true"), FERRY, "Correct")
    context = media_review(site.url("/check"), site.url("/check"), FERRY)
    site.routes["/feed"] = data_feed(lie, true, other, context)
    assert world.imported(site.url("/feed")) == {"added": 3, "not_a_lie": 1}
    assert world.said(1) == [("archive", FERRY), ("upheld", "A lie"), ("upheld", "Another")]
    assert "/true" not in site.requests
    site.routes["/feed"] = data_feed(claim_review(site.url("/check"), "A lie", "True"), other)
    assert world.imported(site.url("/feed"))["withdrawn"] == 2
    assert world.said(1) == [("upheld", "Another")]


def test_a_logo_or_a_default_image_is_no_evidence(world, site, location):
    named = {"author": {"name": "Second Look", "logo": site.url("/1.jpg")}}
    previews = {"flat": "/logo.jpg", "named": "/1.jpg", "front": "/2.jpg", "own": "/4.jpg"}
    previews |= dict.fromkeys("abcd", "/3.jpg")
    site.routes |= {f"/{name}": page(photo) for name, photo in previews.items()}
    site.routes |= {"/": page("/2.jpg"), "/logo.jpg": logo()}
    site.routes["/feed"] = data_feed(
        *(claim_review(site.url(f"/{n}"), n, **named) for n in previews)
    )
    world.imported(site.url("/feed"))
    assert [world.said(number) for number in (1, 2, 3, 4)] == [[], [], [], [("upheld", "own")]]
    site.requests.clear()
    assert world.imported(site.url("/feed")) == {"known": 1, "logo": 7}
    assert site.requests == ["/feed"]


def test_an_open_source_counts_only_for_known_fact_checkers(world, site):
    site.routes |= {"/check": page("/1.jpg"), "/feed": data_feed(claim_review("/check", "A lie"))}
    assert world.imported(site.url("/feed"), source_kind="open") == {"unlisted_publisher": 1}
    listed = world.imported(site.url("/feed"), source_kind="open", fact_checkers=["127.0.0.2"])
    assert listed == {"added": 1}


def test_a_wires_cancellation_holds_in_whatever_file_and_order(world, tmp_path):
    for number in (1, 2):
        (tmp_path / f"{number}.jpg").write_bytes(scene(number))
    pictures = [ninjs("1", "1.jpg", FERRY), ninjs("2", "2.jpg", GULLS)]
    story = {"uri": "urn:wire:story", "type": "text", "associations": pictures}
    files = {
        "story": story,
        "kill-picture": {"uri": "urn:wire:1", "pubstatus": "canceled"},
        "edit": {**story, "versioncreated": "2019-03-06", "headline": "Edited", "located": "Split"},
        "kill-story": {
            "uri": story["uri"],
            "pubStatus": "withheld",
            "versionCreated": "2019-03-07",
        },
    }
    for name, fields in files.items():
        (tmp_path / f"{name}.json").write_bytes(encoded(fields))
    steps = []
    for name in [*files, "edit"]:
        world.imported(tmp_path / f"{name}.json")
        steps.append([bool(world.uses(number)) for number in (1, 2)])
    assert steps == [[True, True], [False, True], [False, True], [False, False], [False, False]]


def test_a_folder_is_read_whole_and_a_bad_file_stops_no_other(world, tmp_path):
    folder = tmp_path / "wire"
    (folder / "march").mkdir(parents=True)
    files = {
        "march/1.JPG": scene(1, xmp(FERRY)),
        "2.jpg": scene(2),
        "3.jpg": b"half",
        "a.txt": b"?",
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    assert world.imported(folder) == {"added": 1, "no_caption": 1, "unreadable": 1}
    (folder / "march/1.JPG").write_bytes(scene(1, xmp(GULLS)))
    assert world.imported(folder)["added"] == 1
    assert world.said(1) == [("archive", GULLS)]


def test_posts_go_back_and_forth_and_survive_a_missing_photo(world, tmp_path):
    def imported(*posts, **options):
        (tmp_path / "wire.jsonl").write_bytes(b"\n".join(map(encoded, posts)))
        return world.imported(tmp_path / "wire.jsonl", **options)

    (tmp_path / "1.jpg").write_bytes(scene(1))
    post = {"id": "a", "text": FERRY, "images": [{"path": "1.jpg"}], "taken": "2018-05"}
    lie = {**post, "label": "out_of_context"}
    for fields, standing in [(post, "archive"), (lie, "upheld"), (post, "archive")]:
        assert imported(fields, input_format="jetstream") == {"added": 1}
        assert world.said(1) == [(standing, FERRY)]
    assert imported(lie, post) == {"known": 1}
    (tmp_path / "1.jpg").unlink()
    assert imported(post) == {"unreadable": 1}
    assert [(letter.post_id, letter.line) for letter in world.letters] == [("a", 1)]
    assert [use.taken for use in world.uses(1)] == ["2018-05"]
    assert imported({"id": "a", "deleted": True}) == {"withdrawn": 1}
    assert world.said(1) == []


def test_a_post_with_an_absurd_address_or_path_costs_no_other(world, site):
    photos = [
        {"url": "http://["},
        {"path": "a\0b"},
        {"url": "http://127.0.0.2:x/"},
        {"url": "/1.jpg"},
    ]
    posts = [{"id": n, "text": FERRY, "images": [photo]} for n, photo in enumerate(photos)]
    site.routes["/posts"] = b"\n".join(map(encoded, posts))
    assert world.imported(site.url("/posts")) == {"unreadable": 3, "added": 1}


def test_a_feeds_addresses_meet_the_guard_and_the_limits(world, site, host, monkeypatch):
    monkeypatch.setattr(world.runner.settings, "max_image_bytes", 100_000)
    site.routes["/large.jpg"] = bytes(100_001)
    site.routes["/away.jpg"] = lambda request: request.answer(302, Location=host.url("/2.jpg"))
    photos = [host.url("/1.jpg"), "/away.jpg", "/large.jpg", "/1.jpg"]
    following = f'<atom:link rel="next" href="{host.url("/feed")}"/>'
    site.routes["/feed"] = rss(*(item(each, each, FERRY) for each in photos), head=following)
    assert world.imported(site.url("/feed")) == {"unreadable": 4, "added": 1}
    assert host.requests == []
    with pytest.raises(SetupError, match="more than 100 bytes"):
        world.imported(site.url("/feed"), max_source_bytes=100)


def test_a_failed_photo_is_tried_again_and_a_key_stays_out_of_errors(world, site):
    def feed(request):
        is_known = request.headers["X-Key"] == "s3cret"
        tagged(rss(item("1", "/late.jpg", FERRY)))(request) if is_known else request.answer(401)

    site.routes["/feed"] = feed
    with pytest.raises(SetupError, match="HTTP 401") as refused:
        world.imported(site.url("/feed?apikey=s3cret&pass=s3cret"))
    assert "s3cret" not in str(refused.value)
    assert world.imported(site.url("/feed"), source_header="X-Key: s3cret") == {"unreadable": 1}
    site.routes["/late.jpg"] = scene(1)
    assert world.imported(site.url("/feed"), source_header="X-Key: s3cret") == {"added": 1}


def test_requests_keep_to_the_rate_to_robots_txt_and_to_retry_after(world, site):
    times, answers = [], iter([429])

    def photo(request):
        times.append(monotonic())
        request.answer(next(answers, scene(1)), **{"Retry-After": 0})

    site.routes |= {"/1.jpg": photo, "/robots.txt": b"User-agent: *\nDisallow: /story"}
    site.routes["/feed"] = rss(*(item(n, "/1.jpg", FERRY, "<link>/story</link>") for n in "abc"))
    started = monotonic()
    assert world.imported(site.url("/feed"), requests_per_second=20) == {"added": 3}
    assert len(times) == 4 and times[-1] - started >= 5 / 20
    assert "/story" not in site.requests


def test_a_dead_host_is_left_alone(world, site):
    site.default = 503
    site.routes["/feed"] = rss(*(item(n, f"/dead-{n}.jpg", FERRY) for n in range(100)))
    assert world.imported(site.url("/feed"), requests_per_second=50) == {"unreadable": 100}
    assert STRIKES <= len(photos_fetched(site)) < 50
