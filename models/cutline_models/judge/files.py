"""Which files the judge is made of. This imports no torch, and loads no model."""

import hashlib
from functools import cached_property
from pathlib import Path

from cutline_models.errors import SetupError
from cutline_models.judge.card import Card
from cutline_models.judge.settings import JudgeSettings
from cutline_models.runtime.checkpoints import Checkpoint, digest_of, locate, name_of
from cutline_models.words.place_index import build_index

SHIPPED = Path(__file__).parent / "weights" / "judge.safetensors"


class JudgeFiles:
    def __init__(self, settings: JudgeSettings, cache_dir: Path) -> None:
        self.settings = settings
        self.cache_dir = cache_dir
        self.weights = settings.judge_weights or SHIPPED

    @cached_property
    def card(self) -> Card:
        return Card.of(self.weights)

    @property
    def label(self) -> str:
        """For `pipeline.memory`. It needs no download, since many runs never load the judge."""
        name = f"{self.weights.stem}/{name_of(self.card.base).rpartition('/')[2]}"
        return f"{name}@{hashlib.sha256(self.weights.read_bytes()).hexdigest()[:16]}"

    def fetch(self) -> Checkpoint:
        """Download the language model and index the places, unless that has been done."""
        checkpoint = locate(self.settings.judge_model)
        if digest_of(checkpoint.label) != digest_of(self.card.base):
            raise SetupError(
                f"--judge-model is {checkpoint.label}, but the judge was trained on "
                f"{self.card.base}"
            )
        build_index(self.cache_dir)
        return checkpoint
