"""Look-ups at loopback servers that follow Google's and TinEye's published formats."""

import asyncio
import uuid
from collections import Counter

import pytest

from cutline.settings import load_settings
from cutline_schemas.post import Image, Post
from cutline_streams.formats.inputs import Input
from cutline_streams.metrics import REGISTRY
from cutline_streams.sources import lookups, services
from tests.support.sources import fact_check_api, scene, tineye_api

CHECK = "https://www.snopes.com/fact-check/ferry"


@pytest.fixture
def share(world, host, stranger, monkeypatch):
    """Gives what the look-ups counted, once there are as many outcomes as `until` says."""
    monkeypatch.setattr(lookups, "REST", 0)
    monkeypatch.setattr(lookups, "delays", lambda: iter([0] * 9))
    stranger.routes |= {f"/{number}.jpg": scene(number) for number in (1, 2, 3, 4)}

    async def share(posts, until, **options):
        urls = {"fact_check_url": host.url(""), "tineye_url": host.url("")}
        looking, before = lookups.Lookups(world.runner, load_settings(**urls, **options)), counted()
        running = asyncio.create_task(looking.run())
        for number, author, *changes in posts:
            image = Image(url=stranger.url(f"/{number}.jpg"))
            public = "private" not in changes
            post = Post(
                id=uuid.uuid4().hex, text="Look", images=[image], author_id=author, public=public
            )
            looking.notice(await world.runner.verdict(post, Input(b"")), "chatter" not in changes)
        async with asyncio.timeout(60):
            while (counted() - before).total() < until:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
        running.cancel()
        return counted() - before

    return lambda *posts, until, **options: world.wait(share(posts, until, **options))


def counted():
    counts = Counter()
    for metric in REGISTRY.collect():
        for sample in metric.samples:
            if sample.name == "cutline_lookups_total":
                counts[sample.labels["outcome"]] += int(sample.value)
    return counts


def trusted(world, number):
    return [use for use in world.uses(number) if use.url]


def test_a_photo_is_asked_about_once_and_only_when_it_spreads(
    world, share, host, stranger, location
):
    claims = [
        ("A lie", "False", CHECK),
        ("The truth", "True", CHECK),
        ("A smear", "False", "https://blog.example/1"),
    ]
    fact_check_api(host, "k", {stranger.url("/1.jpg"): claims})
    alone, unreported = (
        [(2, "a")] * 3,
        [(3, "a"), (3, "b"), (3, "c", "chatter"), (3, "d", "private")],
    )
    spreading = [(1, author) for author in "abcd"]
    assert share(*alone, *unreported, *spreading, until=1, fact_check_key="k") == {"found": 1}
    (use,) = trusted(world, 1)
    assert (use.standing, use.text, use.url, use.photo_url) == ("upheld", "A lie", CHECK, None)
    assert len(host.requests) == len(claims)
    fourth = [(4, author) for author in "abc"]
    assert share((1, "e"), *fourth, until=1, fact_check_key="k") == {"nothing": 1}
    assert len(host.requests) == len(claims) + 1


def test_tineye_gives_the_first_dated_page_that_has_the_whole_photo(
    world, share, host, stranger, monkeypatch
):
    monkeypatch.setattr(services, "PAGE_SIZE", 2)
    link = {"url": "https://old.example/a.jpg", "backlink": "https://old.example/story"}
    matches = [
        {"backlinks": [link]},
        {"query_match_percent": 4.5, "backlinks": [{**link, "crawl_date": "2009-01-01"}]},
        {"backlinks": [{**link, "crawl_date": day} for day in ("2016-07-01", "2015-04-27")]},
    ]
    tineye_api(host, "k", {stranger.url("/1.jpg"): matches})
    assert share((1, "a"), until=1, tineye_key="k", lookup_authors=1) == {"found": 1}
    (use,) = trusted(world, 1)
    assert (str(use.created_at.date()), use.publisher) == ("2015-04-27", "old.example")
    assert (use.url, use.photo_url, use.standing) == (link["backlink"], link["url"], "post")


def test_the_budget_counts_failures_and_outlasts_a_restart(share, host):
    tineye_api(host, "k", {})
    options = {"lookup_authors": 1, "lookups_per_hour": 2}
    assert share((1, "a"), until=1, tineye_key="wrong", **options) == {"failed": 1}
    after = share((2, "a"), (3, "a"), until=2, tineye_key="k", **options)
    assert after == {"nothing": 1, "over_budget": 1}


def test_a_silent_service_holds_up_no_verdict_and_no_other_service(share, host):
    host.routes["/v1alpha1/claims:imageSearch"] = host.stall
    tineye_api(host, "k", {})
    keys = {"fact_check_key": "k", "tineye_key": "k"}
    assert share((1, "a"), (2, "a"), until=2, lookup_authors=1, **keys) == {"nothing": 2}


def test_nothing_is_asked_without_a_key(share, host):
    assert share((1, "a"), until=0, lookup_authors=1) == {}
    assert host.requests == []
