"""Keeps photos by the hash of their content, so that an audit outlives their URLs."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

import structlog
from obstore.exceptions import BaseError
from obstore.store import LocalStore, from_url

from cutline_models.errors import SetupError
from cutline_streams.backoff import delays

log = structlog.get_logger()

Result = TypeVar("Result")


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
        await _patiently(lambda: self._store.put_async(_key(sha256), data, use_multipart=False))

    async def get(self, sha256: str) -> bytes | None:
        """None if the photo is missing, or is no longer what its name says."""

        async def read() -> bytes | None:
            try:
                return bytes(await (await self._store.get_async(_key(sha256))).bytes_async())
            except FileNotFoundError:
                return None

        data = await _patiently(read)
        return data if data and hashlib.sha256(data).hexdigest() == sha256 else None


def _key(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"


async def _patiently(action: Callable[[], Awaitable[Result]]) -> Result:
    waits = delays()
    while True:
        try:
            return await action()
        except (BaseError, OSError) as error:
            log.error("photo store is failing, work is paused", why=type(error).__name__)
            await asyncio.sleep(next(waits))
