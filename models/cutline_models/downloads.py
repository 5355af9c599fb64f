"""Models that are fetched on first use."""

import asyncio
import os
import tempfile
from pathlib import Path

import platformdirs
import structlog

from cutline_models.errors import SetupError

log = structlog.get_logger()

AMRLIB_MODEL = "model_parse_xfm_bart_base-v0_1_0"
SPACY_MODEL = "en_core_web_md"
SPACY_VERSION = "3.8.0"
_SPACY_SHA256 = "7f17980c348cfb26040533a7f94aa228740375c5645256b1861a52a546f14a6c"


def default_cache() -> Path:
    return platformdirs.user_cache_path("cutline")


def spacy_folder(cache: Path) -> Path:
    """spaCy's English pipeline. It is not on PyPI, so it comes from conda-forge."""
    name = f"{SPACY_MODEL}-{SPACY_VERSION}"
    folder = cache / name
    if folder.exists():
        return folder
    log.info("downloading", model=name, megabytes=30)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            asyncio.run(_download_spacy(Path(scratch)))
            # The rename is atomic, so a download that was cut short is never loaded.
            os.rename(Path(scratch, "package", "site-packages", SPACY_MODEL, name), folder)
    except Exception as error:
        if not folder.exists():  # Another process may have got there first.
            raise SetupError(f"Could not download {name} into {cache}: {error}") from error
    return folder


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


def amrlib_folder(cache: Path) -> Path:
    return cache / AMRLIB_MODEL
