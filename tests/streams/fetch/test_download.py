"""Every server here is the test's own, on the loopback range."""

import asyncio
import time
from email.utils import formatdate

import pytest

from cutline_models.errors import BadInput
from cutline_streams.fetch.download import Busy, Network, Web


def request(url, **options):
    async def work():
        network = Network(lambda address: address == "127.0.0.2")
        async with (
            Web(network=network) as web,
            web.request(url, **{"max_bytes": 1000, "seconds": 30, **options}) as response,
        ):
            return response, await response.read()

    return asyncio.run(work())


@pytest.mark.parametrize(
    ("location", "sent"),
    [
        ("/b%2Fc%7E?sig=a%2Fb%3D%2B&x=%7e", None),
        ("b%2Fc?sig=%2F", "/d%2Fe/b%2Fc?sig=%2F"),
        ("../b?sig=%3d", "/b?sig=%3d"),
        ("?sig=%2F", "/d%2Fe/a?sig=%2F"),
        ("//{host}/b?sig=%2F", "/b?sig=%2F"),
        ("http://{host}/b c?sig=%2F", "/b%20c?sig=%2F"),
    ],
)
def test_a_redirect_keeps_its_escapes(stranger, location, sent):
    stranger.default = lambda request: (
        request.answer(b"photo")
        if len(stranger.requests) > 1
        else request.answer(302, Location=location.format(host=stranger.address))
    )
    assert request(stranger.url("/d%2Fe/a?old=/1"))[1] == b"photo"
    assert stranger.requests[1] == (sent or location)


def test_a_secret_header_does_not_follow_a_redirect_to_another_host(host, stranger):
    host.default = lambda request: request.answer(302, Location=stranger.url("/"))
    stranger.default = lambda request: request.answer(str(request.headers).encode())
    headers = {"X-Api-Key": "hunter2", "If-None-Match": "v1"}
    _, seen = request(host.url("/"), headers=headers, trusted=True)
    assert (b"hunter2" in seen, b"If-None-Match: v1" in seen) == (False, True)


def test_only_the_operators_own_url_may_be_private(host, stranger):
    stranger.default = lambda request: request.answer(302, Location=host.url("/"))
    for url, trusted in [(host.url("/"), False), (stranger.url("/"), True)]:
        with pytest.raises(BadInput, match="not at a public address"):
            request(url, trusted=trusted)
    assert host.requests == []


@pytest.mark.parametrize(
    ("header", "seconds"), [("120", 120), ("date", 600), ("soon", None), ("-1", None)]
)
def test_retry_after_is_read_as_seconds_or_as_a_date(stranger, header, seconds):
    header = formatdate(time.time() + 600, usegmt=True) if header == "date" else header
    stranger.default = lambda request: request.answer(429, **{"Retry-After": header})
    with pytest.raises(Busy) as raised:
        request(stranger.url("/"))[0].raise_for_status()
    assert raised.value.retry_after == pytest.approx(seconds, abs=30)
