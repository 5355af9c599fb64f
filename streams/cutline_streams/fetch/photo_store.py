"""Keeps photos by the hash of their content, so that an audit outlives their URLs."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import LocalStore, from_url

from cutline_models.errors import SetupError, Unavailable
from cutline_streams.backoff import patiently


class PhotoStore:
    """A photo is shared by all posts that show it, unless it is put under an `owner`.

    An owner is a hex key for one post. Its photos can be erased with no record of their hashes.
    """

    def __init__(self, location: str) -> None:
        """`location` is a folder or s3://BUCKET/PREFIX. S3 is set up by the AWS_* variables."""
        self._store: Any
        try:
            if "://" in location:
                self._store = from_url(location, retry_config={"max_retries": 0})
            else:
                self._store = LocalStore(Path(location).resolve(), mkdir=True)
        except (BaseError, OSError, ValueError) as error:
            raise SetupError(f"--photo-store cannot be opened: {error}") from None

    async def put(self, sha256: str, data: bytes, owner: str | None = None) -> None:
        await patiently("photo_store", lambda: self._put(_key(sha256, owner), data))

    async def get(self, sha256: str, owner: str | None = None) -> bytes | None:
        """The owner's copy, or else the shared one. None if neither is what its name says."""
        data = await patiently("photo_store", lambda: self._get(_key(sha256, owner)))
        if data and hashlib.sha256(data).hexdigest() == sha256:
            return data
        return await self.get(sha256) if owner else None

    async def delete(self, sha256: str) -> None:
        await patiently("photo_store", lambda: self._delete(_key(sha256)))

    async def delete_owner(self, owner: str) -> None:
        await patiently("photo_store", lambda: self._delete_all(_prefix(owner)))

    async def check(self) -> None:
        """One try at a write, of an empty file."""
        await self._put(_key(hashlib.sha256().hexdigest()), b"")

    async def _put(self, key: str, data: bytes) -> None:
        with _outages():
            await self._store.put_async(key, data, use_multipart=False)

    async def _get(self, key: str) -> bytes | None:
        with _outages(), suppress(FileNotFoundError):
            return bytes(await (await self._store.get_async(key)).bytes_async())
        return None

    async def _delete(self, key: str) -> None:
        with _outages(), suppress(FileNotFoundError):
            await self._store.delete_async(key)

    async def _delete_all(self, prefix: str) -> None:
        with _outages():
            for found in await self._store.list(prefix).collect_async():
                await self._delete(found["path"])
        if isinstance(self._store, LocalStore) and self._store.prefix:
            with suppress(OSError):
                (self._store.prefix / prefix).rmdir()


def _key(sha256: str, owner: str | None = None) -> str:
    return f"{_prefix(owner) if owner else sha256[:2]}/{sha256}"


def _prefix(owner: str) -> str:
    if not re.fullmatch("[0-9a-f]{3,}", owner):
        raise ValueError("an owner is a key in lower-case hex")
    return f"posts/{owner[:2]}/{owner}"


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        raise Unavailable(type(error).__name__) from None
