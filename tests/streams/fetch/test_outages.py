"""What the fetcher does while hosts fail. Every server is the test's own, on the loopback range."""

import asyncio
import time
from collections import Counter
from contextlib import aclosing

import pytest

from cutline_models.errors import BadInput, Unavailable
from cutline_schemas.post import Image
from cutline_streams.fetch import buffers, hosts
from cutline_streams.fetch.download import Busy, Network
from cutline_streams.fetch.fetcher import Fetcher
from cutline_streams.fetch.settings import FetchSettings
from cutline_streams.fetch.wait import Postponed, Wait
from cutline_streams.pipeline.load import Load


def run(work, **settings):
    async def fetching():
        network = Network(lambda address: address == "127.0.0.2")
        async with aclosing(Fetcher(FetchSettings(**settings), Load(), network)) as fetcher:

            async def get(*urls, wait=None):
                try:
                    return await fetcher.fetch([Image(url=url) for url in urls], None, wait)
                except (BadInput, Postponed) as error:
                    return error

            return await work(get, fetcher)

    return asyncio.run(fetching())


@pytest.mark.parametrize("status", [429, 503])
def test_no_request_is_made_before_the_time_that_a_host_named(stranger, status):
    async def work(get, _):
        stranger.default = lambda request: request.answer(status, **{"Retry-After": 200})
        return [await get(stranger.url(f"/{n}"), wait=Wait()) for n in range(50)]

    assert all(isinstance(each, Postponed) for each in run(work))
    assert len(stranger.requests) == (1 if status == 429 else hosts.DOWN_AFTER)


def test_a_host_that_is_down_is_probed_by_one_post_at_a_time_until_it_is_back(stranger):
    async def work(get, _):
        stranger.default = 503
        waiting = asyncio.gather(*(get(stranger.url(f"/{n}")) for n in range(60)))
        while len(stranger.requests) < 63:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        stranger.default = b"photo"
        return await waiting

    assert run(work) == [[b"photo"]] * 60
    assert len(stranger.requests) < 2 * 60 + 10


def test_healthy_urls_behind_slow_ones_are_never_given_up_without_a_request(stranger):
    stranger.default, stranger.routes = stranger.stall, {"/good": b"photo"}

    async def work(get, _):
        paths = [*(f"/{n}" for n in range(12)), "/good", "/good"]
        return await asyncio.gather(*(get(stranger.url(path)) for path in paths))

    *slow, first, second = run(work, fetches_per_host=4, fetch_timeout=0.5, fetch_deadline=0.1)
    assert [first, second] == [[b"photo"]] * 2
    assert {error.cause for error in slow} == {"image_unavailable"}


def test_an_album_tries_its_failing_photo_first_and_then_the_rest(stranger, monkeypatch):
    monkeypatch.setattr("cutline_streams.fetch.fetcher.LINGER", 0)
    stranger.routes = {"/a": b"a", "/b": 500, "/c": b"c"}

    async def work(get, fetcher):
        urls = [stranger.url(path) for path in stranger.routes]
        wait = (await get(*urls, wait=Wait())).wait
        assert fetcher.buffers.size == 0
        await get(*urls[::2])
        stranger.requests.clear()
        wait = (await get(*urls, wait=wait)).wait
        assert stranger.requests == ["/b"]
        stranger.routes["/b"] = b"b"
        return await get(*urls, wait=wait)

    assert run(work) == [b"a", b"b", b"c"]


def test_an_album_gets_through_a_host_that_fails_each_first_request(stranger):
    stranger.default = lambda request: request.answer(
        b"photo" if stranger.requests.count(request.path) > 1 or request.path == "/0" else 502
    )
    urls = [stranger.url(f"/{n}") for n in range(3)]
    assert run(lambda get, _: get(*urls, wait=Wait())) == [b"photo"] * 3
    assert max(Counter(stranger.requests).values()) == 2


def test_albums_that_stall_keep_within_the_budget_and_make_way_for_others(stranger, monkeypatch):
    for name, value in {"BUDGET": 10**6, "SMALL_BUDGET": 10**6, "STALLED_AFTER": 0.1}.items():
        monkeypatch.setattr(buffers, name, value)
    photo = b"x" * 300_000
    stranger.default, stranger.routes = photo, {"/slow": stranger.stall}

    async def work(get, fetcher):
        album = [stranger.url(path) for path in ("/a", "/b", "/slow")]
        albums = [asyncio.create_task(get(*album, wait=Wait())) for _ in range(20)]
        peak, deadline = 0, time.monotonic() + 60
        while sum(task.done() for task in albums) < 10 and time.monotonic() < deadline:
            peak = max(peak, fetcher.buffers.size)
            await asyncio.sleep(0.001)
        dropped = [task.result() for task in albums if task.done()]
        healthy = await get(stranger.url("/a"))
        for task in albums:
            task.cancel()
        await asyncio.wait(albums)
        return peak, dropped, healthy, fetcher.buffers.size

    peak, dropped, healthy, left = run(work, fetches_per_host=100)
    assert 600_000 <= peak <= 1_700_000
    assert (healthy, left) == ([photo], 0)
    assert {type(each) for each in dropped} == {Postponed}


@pytest.mark.parametrize(
    ("error", "others_work", "minutes"),
    [
        (Busy(503, None), True, 360),
        (Unavailable("no connection"), False, 360),
        (Unavailable("no connection"), True, 10),
    ],
    ids=["a CDN's outage", "our own egress", "a dead stranger"],
)
def test_a_worker_waits_longest_where_the_host_is_likely_to_return(error, others_work, minutes):
    known = hosts.Hosts(FetchSettings())
    for _ in range(5):
        known["cdn"].failed(error)
        known.together.record(failed=not others_work)
    ages = [time.monotonic() - 60 * (minutes + more) for more in (-1, 1)]
    overdue = [known.is_overdue(Wait(age, host="cdn", failure="x"), True) for age in ages]
    assert overdue == [False, True]


def test_a_photo_gets_its_full_time_again_after_an_outage():
    known = hosts.Hosts(FetchSettings())
    wait = Wait(time.monotonic() - 3600, host="cdn", failure="HTTP 503")
    assert known.is_overdue(wait, True)
    for _ in range(5):
        known["cdn"].failed(Busy(503, None))
    known["cdn"].down_since -= 3600
    known["cdn"].succeeded()
    assert not known.is_overdue(wait, True)
