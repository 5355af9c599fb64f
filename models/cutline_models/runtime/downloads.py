"""Models that are fetched on first use."""

import asyncio
import tarfile
import tempfile
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import platformdirs
import structlog

from cutline_models.errors import SetupError

log = structlog.get_logger()

AMRLIB_MODEL = "model_parse_xfm_bart_base-v0_1_0"
_AMRLIB_URL = (
    "https://github.com/bjascob/amrlib-models/releases/download/"
    f"parse_xfm_bart_base-v0_1_0/{AMRLIB_MODEL}.tar.gz"
)
SPACY_MODEL = "en_core_web_md"
SPACY_VERSION = "3.8.0"
_SPACY_SHA256 = "7f17980c348cfb26040533a7f94aa228740375c5645256b1861a52a546f14a6c"


def default_cache() -> Path:
    return platformdirs.user_cache_path("cutline")


def spacy_folder(cache: Path) -> Path:
    """spaCy's English pipeline. It is not on PyPI, so it comes from conda-forge."""
    name = f"{SPACY_MODEL}-{SPACY_VERSION}"

    def download(scratch: Path) -> Path:
        asyncio.run(_download_spacy(scratch))
        return scratch / "package" / "site-packages" / SPACY_MODEL / name

    return _once(cache / name, download)


async def _download_spacy(scratch: Path) -> None:
    from rattler import Client, Gateway, package_streaming

    spec = f"spacy-model-{SPACY_MODEL} =={SPACY_VERSION}"
    gateway = Gateway(cache_dir=scratch / "index", show_progress=True)
    (records,) = await gateway.query(["conda-forge"], ["noarch"], [spec], recursive=False)
    checksum = bytes.fromhex(_SPACY_SHA256)
    (record,) = (record for record in records if record.sha256 == checksum)
    await package_streaming.download_and_extract(
        Client(), record.url, scratch / "package", checksum
    )


def amrlib_folder(cache: Path, url: str = _AMRLIB_URL) -> Path:
    """amrlib's published BART-base parser."""

    def download(scratch: Path) -> Path:
        from rich.console import Console
        from rich.progress import wrap_file

        progress: dict[str, Any] = {"description": AMRLIB_MODEL, "console": Console(stderr=True)}
        with urllib.request.urlopen(url, timeout=60) as response:
            size = int(response.headers.get("Content-Length", 1 << 30))
            with (
                wrap_file(response, size, **progress) as body,
                tarfile.open(None, "r|gz", body) as tar,
            ):
                tar.extractall(scratch, filter="data")
        return scratch / AMRLIB_MODEL

    return _once(cache / AMRLIB_MODEL, download)


def _once(folder: Path, download: Callable[[Path], Path]) -> Path:
    if folder.exists():
        return folder
    log.info("downloading", model=folder.name)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        # The download has a thread of its own, since the caller's may be running an event loop.
        with (
            tempfile.TemporaryDirectory(dir=folder.parent) as scratch,
            ThreadPoolExecutor() as pool,
        ):
            # The rename is atomic, so a download that was cut short is never loaded.
            pool.submit(download, Path(scratch)).result().rename(folder)
    except Exception as error:
        if not folder.exists():  # Another process may have got there first.
            raise SetupError(f"Could not download {folder}: {error}") from error
    return folder
