"""Against moto's S3 server, on the loopback address."""

import asyncio
import hashlib
import urllib.request

import pytest
from moto.server import ThreadedMotoServer

from cutline_streams.fetch.photo_store import PhotoStore
from tests.streams.fetch.test_fetcher import fetch, refusal

PHOTO = b"a photo"
SHA256 = hashlib.sha256(PHOTO).hexdigest()


@pytest.fixture(scope="module")
def s3():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    urllib.request.urlopen(urllib.request.Request(f"{endpoint}/photos", method="PUT")).close()
    variables = {
        "ENDPOINT_URL": endpoint,
        "ALLOW_HTTP": "true",
        "ACCESS_KEY_ID": "a",
        "SECRET_ACCESS_KEY": "b",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(f"AWS_{name}", value)
        yield
    server.stop()


@pytest.mark.parametrize("in_s3", [True, False])
def test_a_store_returns_only_the_bytes_that_a_hash_names(s3, tmp_path, in_s3):
    async def work():
        store = PhotoStore("s3://photos/audit" if in_s3 else str(tmp_path / "new"))
        await store.put(SHA256, PHOTO)
        await store.put("0" * 64, b"tampered")
        return [await store.get(name) for name in (SHA256, "0" * 64, "1" * 64)]

    assert asyncio.run(work()) == [PHOTO, None, None]


def test_a_post_may_name_an_object_in_the_operators_own_bucket(s3):
    asyncio.run(PhotoStore("s3://photos").put(SHA256, PHOTO))
    url = f"s3://photos/{SHA256[:2]}/{SHA256}"
    assert fetch(url, own_hosts="s3://photos") == [PHOTO]
    assert refusal("s3://photos/none", own_hosts="s3://photos").cause == "image_unavailable"
    assert refusal(url, own_hosts="photos, s3://other").cause == "image_forbidden"


def test_a_failing_store_is_waited_for(tmp_path):
    async def work():
        store = PhotoStore(str(tmp_path))
        (tmp_path / SHA256[:2]).touch()
        putting = asyncio.create_task(store.put(SHA256, PHOTO))
        await asyncio.sleep(0.5)
        assert not putting.done()
        (tmp_path / SHA256[:2]).unlink()
        await putting
        return await store.get(SHA256)

    assert asyncio.run(work()) == PHOTO


@pytest.mark.parametrize("in_s3", [True, False])
def test_one_call_erases_a_posts_photos_and_no_other_posts(s3, tmp_path, in_s3):
    async def work():
        store = PhotoStore("s3://photos/owned" if in_s3 else str(tmp_path))
        for owner in ("abc1", "abc12"):
            await store.put(SHA256, PHOTO, owner)
        for owner in ("abc1", "ffff"):
            await store.delete_owner(owner)
        found = [await store.get(SHA256, owner) for owner in ("abc1", "abc12", None)]
        await store.put(SHA256, PHOTO)
        return [*found, await store.get(SHA256, "abc1")]

    assert asyncio.run(work()) == [None, PHOTO, None, PHOTO]
    assert not list(tmp_path.rglob("abc1"))
