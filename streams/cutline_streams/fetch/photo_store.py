"""Keeps photos by the hash of their content, so that an audit outlives their URLs."""

import hashlib
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import LocalStore, from_url

from cutline_models.errors import SetupError, Unavailable
from cutline_streams.backoff import patiently


class PhotoStore:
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

    async def put(self, sha256: str, data: bytes) -> None:
        await patiently("photo_store", lambda: self._put(sha256, data))

    async def get(self, sha256: str) -> bytes | None:
        """None if the photo is missing, or is no longer what its name says."""
        data = await patiently("photo_store", lambda: self._get(sha256))
        return data if data and hashlib.sha256(data).hexdigest() == sha256 else None

    async def delete(self, sha256: str) -> None:
        await patiently("photo_store", lambda: self._delete(sha256))

    async def check(self) -> None:
        """One try at a write, of an empty file."""
        await self._put(hashlib.sha256().hexdigest(), b"")

    async def _put(self, sha256: str, data: bytes) -> None:
        try:
            await self._store.put_async(_key(sha256), data, use_multipart=False)
        except (BaseError, OSError) as error:
            raise Unavailable(type(error).__name__) from None

    async def _delete(self, sha256: str) -> None:
        try:
            await self._store.delete_async(_key(sha256))
        except FileNotFoundError:
            pass
        except (BaseError, OSError) as error:
            raise Unavailable(type(error).__name__) from None

    async def _get(self, sha256: str) -> bytes | None:
        try:
            return bytes(await (await self._store.get_async(_key(sha256))).bytes_async())
        except FileNotFoundError:
            return None
        except (BaseError, OSError) as error:
            raise Unavailable(type(error).__name__) from None


def _key(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"
