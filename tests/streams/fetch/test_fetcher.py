"""Every server here is the test's own, on the loopback range, and the resolver is a stub."""

import asyncio
import gzip
import socket
import time
from contextlib import aclosing

import pytest
from aiohttp.abc import AbstractResolver

from cutline_models.errors import BadInput
from cutline_schemas.post import Image
from cutline_streams.fetch.addresses import is_public
from cutline_streams.fetch.download import Network
from cutline_streams.fetch.fetcher import Fetcher
from cutline_streams.fetch.settings import FetchSettings
from cutline_streams.pipeline.load import Load


class Resolver(AbstractResolver):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        address = {"photos.test": "127.0.0.2", "inside.test": "127.0.0.1"}.get(host)
        if not address:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [
            {
                "hostname": host,
                "host": address,
                "port": port,
                "family": socket.AF_INET,
                "proto": 0,
                "flags": 0,
            }
        ]

    async def close(self):
        pass


def run(work, is_public=lambda ip: ip == "127.0.0.2", **settings):
    async def fetching():
        chosen = FetchSettings(**{"fetch_deadline": 0.3, **settings})
        fetcher = Fetcher(chosen, Load(), Network(is_public, Resolver()))
        async with aclosing(fetcher):
            return await work(lambda *urls: fetcher.fetch([Image(url=url) for url in urls], None))

    return asyncio.run(fetching())


def fetch(*urls, **settings):
    return run(lambda get: get(*urls), **settings)


def refusal(*urls, **settings):
    with pytest.raises(BadInput) as raised:
        fetch(*urls, **settings)
    return raised.value


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1
    192.0.0.9 ::
    ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1""".split(),
)
def test_an_address_that_is_not_public_is_known_as_such(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"])
def test_a_public_address_is_known_as_such(address):
    assert is_public(address)


@pytest.mark.parametrize(
    "name", ["127.0.0.1", "inside.test", "[::ffff:127.0.0.1]", "user@127.0.0.1"]
)
def test_by_default_a_private_host_is_never_dialled(host, name):
    error = refusal(f"http://{name}:{host.port}/a", is_public=is_public)
    assert (error.cause, host.requests) == ("image_forbidden", [])


def test_a_redirect_to_a_private_host_is_not_followed(host, stranger):
    target = f"http://inside.test:{host.port}/secret"
    stranger.routes["/a"] = lambda request: request.answer(302, Location=target)
    assert (refusal(stranger.url("/a")).cause, host.requests) == ("image_forbidden", [])


def test_a_redirect_between_public_addresses_is_followed(stranger):
    stranger.routes = {"/a": lambda request: request.answer(301, Location="b"), "/b": b"photo"}
    assert fetch(f"http://photos.test:{stranger.port}/a") == [b"photo"]


def test_a_redirect_loop_ends(stranger):
    stranger.default = lambda request: request.answer(302, Location="/again")
    assert "redirects" in refusal(stranger.url("/a")).message


@pytest.mark.parametrize(
    "url",
    ["file:///a.jpg", "ftp://photos.test/a", "s3://bucket/a", "a.jpg", "http://", "http://[x"],
)
def test_only_http_is_fetched(url):
    assert refusal(url).cause == "image_forbidden"


def test_an_own_host_may_be_private(host):
    host.routes["/a"] = b"photo"
    assert fetch(f"http://inside.test:{host.port}/a", own_hosts="cdn.test, *.test") == [b"photo"]


def test_an_own_host_with_a_port_opens_no_other_port(host):
    assert (
        refusal(host.url("/a"), own_hosts=f"127.0.0.1:{host.port + 1}").cause == "image_forbidden"
    )


@pytest.mark.parametrize(
    ("path", "sent"),
    [("/a%2Fb%7E?sig=a%2Fb%3D&x=%7e", None), ("/café 1.jpg", "/caf%C3%A9%201.jpg")],
)
def test_a_url_arrives_as_it_was_signed(stranger, path, sent):
    stranger.default = b"photo"
    fetch(stranger.url(path))
    assert stranger.requests == [sent or path]


def endless(request):
    request.send_response(200)
    request.end_headers()
    for _ in range(1000):
        request.wfile.write(b"x" * 65536)


def zipped(request):
    request.answer(gzip.compress(b"x" * 5_000_000), **{"Content-Encoding": "gzip"})


@pytest.mark.parametrize(
    "answer", [b"x" * 100_001, endless, zipped], ids=["declared", "endless", "zipped"]
)
def test_a_body_past_the_limit_is_refused(stranger, answer):
    stranger.default = answer
    assert refusal(stranger.url("/a"), max_image_bytes=100_000).cause == "image_too_large"


def test_an_album_has_a_limit_too(stranger):
    stranger.default = b"x" * 600
    assert (
        "brings the post"
        in refusal(stranger.url("/a"), stranger.url("/b"), max_album_bytes=1000).message
    )


def test_a_body_that_drips_is_cut_off(stranger):
    def drip(request):
        request.answer(b"", **{"Content-Length": 1000})
        for _ in range(100):
            request.wfile.write(b"x")
            time.sleep(0.05)

    stranger.default = drip
    assert "no answer in 0.4 s" in refusal(stranger.url("/a"), fetch_timeout=0.4).message


def test_a_passing_failure_is_tried_again(stranger):
    stranger.default = lambda request: request.answer(
        503 if len(stranger.requests) < 3 else b"photo"
    )
    assert fetch(stranger.url("/a"), fetch_deadline=30) == [b"photo"]


def test_a_missing_photo_is_not_tried_again(stranger):
    assert refusal(stranger.url("/a")).message == "images[0] gave HTTP 404"
    assert len(stranger.requests) == 1


@pytest.mark.parametrize("name", ["photos.test", "nowhere.test"])
def test_a_stranger_is_given_up_on_without_naming_the_signature(stranger, name):
    stranger.default = 503
    error = refusal(f"http://me:hunter2@{name}:{stranger.port}/token?signature=hunter2")
    assert error.cause == "image_unavailable"
    assert name in error.message
    assert "hunter2" not in error.message


def test_an_own_host_is_waited_for_past_the_deadline(host):
    async def work(get):
        host.default = 503
        waiting = asyncio.create_task(get(host.url("/a")))
        await asyncio.sleep(1.5)
        host.default = b"photo"
        return await waiting

    assert run(work, own_hosts=host.address) == [b"photo"]


def test_one_bad_url_on_a_healthy_own_host_does_not_wait_for_ever(host):
    async def work(get):
        host.routes = {"/bad": 500, "/good": b"photo"}
        bad = asyncio.create_task(get(host.url("/bad")))
        async with asyncio.timeout(30):
            while not bad.done():
                await get(host.url("/good"))
                await asyncio.sleep(0.05)
        return bad.exception()

    assert run(work, own_hosts=host.address).cause == "image_unavailable"
