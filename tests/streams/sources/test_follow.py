"""Following sources: paging, retries, restarts, and failures that stay with their source."""

import asyncio
import time

from cutline_streams.metrics import REGISTRY
from cutline_streams.sources import intake
from cutline_streams.sources.follow import follow
from tests.support.sources import encoded, item, ninjs, rss, scene, tagged

FERRY = "A ferry leaves the harbour of Split"


def once(world, *addresses):
    return world.wait(follow(world.runner, [world.source(each) for each in addresses], True))


def while_following(world, sources, condition):
    async def watch():
        following = asyncio.create_task(follow(world.runner, sources, False))
        async with asyncio.timeout(60):
            while not condition():  # noqa: ASYNC110
                await asyncio.sleep(0.02)
        following.cancel()

    world.wait(watch())


def metric(name, source, **labels):
    return REGISTRY.get_sample_value(f"cutline_source_{name}", {"source": source, **labels})


def test_paging_resumes_after_an_error_and_then_ends_at_the_first_known_page(world, stranger):
    def pages(*numbers):
        for at, number in enumerate(numbers):
            following = f'<atom:link rel="next" href="/page{at + 1}"/>' * (at + 1 < len(numbers))
            stranger.routes[f"/{number}.jpg"] = scene(number)
            feed = rss(item(number, f"/{number}.jpg", FERRY), head=following)
            stranger.routes[f"/page{at}"] = tagged(feed)

    pages(3, 2, 1)
    stranger.routes["/page2"] = 500
    once(world, stranger.url("/page0"))
    assert [len(world.uses(number)) for number in (3, 2, 1)] == [1, 1, 0]
    pages(3, 2, 1)
    once(world, stranger.url("/page0"))
    assert world.uses(1)
    pages(4, 3, 2, 1)
    stranger.requests.clear()
    once(world, stranger.url("/page0"))
    assert stranger.requests == ["/page0", "/page1", "/4.jpg"]


def test_json_that_has_its_newest_last_is_paged_to_its_end(world, stranger):
    stranger.routes |= {f"/{number}.jpg": scene(number) for number in (1, 2, 3)}
    first = [ninjs(n, f"/{n}.jpg", FERRY, versionCreated=f"2019-03-0{n}") for n in (1, 2)]
    stranger.routes["/wire"] = tagged(encoded({"items": first, "next": "/more"}))
    for more in ([], [ninjs(3, "/3.jpg", FERRY)]):
        stranger.routes["/more"] = encoded({"items": more, "next": "/more"})
        assert once(world, stranger.url("/wire"))
    assert world.uses(3)


def test_a_failed_photo_waits_until_it_is_due_though_the_feed_is_unchanged(
    world, stranger, monkeypatch
):
    stranger.routes["/feed"] = tagged(rss(item("1", "/1.jpg", FERRY)))
    once(world, stranger.url("/feed"))
    stranger.routes["/1.jpg"] = scene(1)
    once(world, stranger.url("/feed"))
    assert stranger.requests == ["/feed", "/1.jpg", "/feed"]
    later = time.time() + intake.FIRST_RETRY + 1
    monkeypatch.setattr(time, "time", lambda: later)
    once(world, stranger.url("/feed"))
    assert world.uses(1)


def test_a_bad_source_stops_no_other_and_a_restart_keeps_the_pace(world, stranger):
    good = tagged(rss(item("1", "/1.jpg", FERRY)))
    stranger.routes |= {"/good": good, "/1.jpg": scene(1), "/html": b"<html>Moved</html>"}
    stranger.routes["/stalled"] = stranger.stall
    names = [stranger.url(path) for path in ("/stalled", "/missing", "/html", "/good")]
    sources = [world.source(name, poll_minutes=0.001) for name in names]

    def has_gone_round():
        unchanged = metric("items_total", names[3], outcome="not_modified")
        return unchanged and all(metric("failures_total", name) for name in names[1:3])

    while_following(world, sources, has_gone_round)
    assert world.uses(1)
    assert metric("age_seconds", names[3]) < metric("age_seconds", names[1])
    assert metric("newest_item_age_seconds", names[3]) > 365 * 86_400

    stranger.requests.clear()
    restarted = [world.source(names[3]), sources[1]]
    while_following(world, restarted, lambda: stranger.requests.count("/missing") > 1)
    assert "/good" not in stranger.requests
