"""Finds a pretrained model by hub name or folder, and tells one set of weights from another."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import structlog

from cutline_models.errors import SetupError

log = structlog.get_logger()

DEFAULT_BACKBONE = "google/siglip2-large-patch16-256"
SMALL_BACKBONE = "google/siglip2-base-patch16-224"

JUDGE_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
FINDER_MODEL = "facebook/dinov2-small"

_DIGESTS = {
    DEFAULT_BACKBONE: "bbf430f0b7a5532f",
    SMALL_BACKBONE: "d37d437f89719e80",
    JUDGE_MODEL: "f1e437fd96ec4a19",
}
_REVISIONS = {
    JUDGE_MODEL: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
    FINDER_MODEL: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    DEFAULT_BACKBONE: "787800c8990e6f058423089178e718139608408c",
    SMALL_BACKBONE: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
}
_FILES = ["*.json", "*.safetensors", "*.txt"]
_COMPANIONS = ["tokenizer.json", "tokenizer_config.json"]
_SAMPLES = 256


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    label: str
    """`NAME@DIGEST`. Only the digest identifies the model, so a copy in a folder is the same."""

    @property
    def config(self) -> dict[str, Any]:
        config: dict[str, Any] = json.loads((self.folder / "config.json").read_text())
        return config

    @property
    def is_pinned(self) -> bool:
        """Whether it is one of the models that Cutline is tested with."""
        return digest_of(self.label) in _DIGESTS.values()

    @cached_property
    def side(self) -> int:
        """Of the square that the model takes a photo as."""
        default = 384 if self.config["model_type"] == "blip" else 224
        return int(self.config["vision_config"].get("image_size", default))


def digest_of(label: str) -> str:
    return label.rpartition("@")[2]


def name_of(label: str) -> str:
    return label.rpartition("@")[0]


def label_of(name: str) -> str:
    """For a pinned model this needs no download."""
    return f"{name}@{_DIGESTS[name]}" if name in _DIGESTS else locate(name).label


def locate(name: str) -> Checkpoint:
    """A model that is on disk already is found without the network."""
    folder = Path(name) if Path(name).is_dir() else _snapshot(name)
    if not _complete(folder):
        raise SetupError(f"{name} needs a config.json and weights in safetensors files")
    shown = folder.resolve().name if Path(name).is_dir() else name
    return Checkpoint(folder.resolve(), f"{shown}@{sampled_digest(folder.glob('*.safetensors'))}")


def _snapshot(name: str) -> Path:
    from huggingface_hub import snapshot_download

    options: dict[str, Any] = {"revision": _REVISIONS.get(name), "allow_patterns": _FILES}
    try:
        folder = Path(snapshot_download(name, local_files_only=True, **options))
        # A download that was cut short leaves a folder with only some of its files.
        sees = "vision_config" in Checkpoint(folder, name).config
        reads = name != FINDER_MODEL
        companions = _COMPANIONS * reads + ["preprocessor_config.json"] * sees
        if _complete(folder) and all((folder / name).exists() for name in companions):
            return folder
    except (OSError, ValueError):
        pass
    log.info("downloading", model=name)
    try:
        return Path(snapshot_download(name, **options))
    except Exception as error:
        raise SetupError(f"{name} is not a folder, and did not download: {error}") from error


def _complete(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    shards = json.loads(index.read_text())["weight_map"].values() if index.exists() else []
    needed = {"config.json", *(shards or ["model.safetensors"])}
    return all((folder / name).exists() for name in needed)


def sampled_digest(files: Iterable[Path]) -> str:
    """Hash samples from all through the weights: reading gigabytes would delay every start."""
    digest = hashlib.sha256()
    for path in sorted(files):
        size = path.stat().st_size
        digest.update(str(size).encode())
        with path.open("rb") as weights:
            for sample in range(_SAMPLES):
                weights.seek(size * sample // _SAMPLES)
                digest.update(weights.read(4096))
    return digest.hexdigest()[:16]
