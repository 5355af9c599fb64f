"""Which models the judge is made of. This imports no torch, and loads nothing."""

from pathlib import Path

from cutline_models.errors import SetupError
from cutline_models.judge.settings import JudgeSettings
from cutline_models.runtime.checkpoints import Checkpoint, label_of, locate


class JudgeFiles:
    def __init__(self, settings: JudgeSettings, cache_dir: Path) -> None:
        self.settings = settings
        self.cache_dir = cache_dir

    @property
    def label(self) -> str:
        """For `pipeline.memory`. It needs no download, since many runs never load the judge."""
        return label_of(self.settings.entailment_model)

    def fetch(self) -> Checkpoint:
        checkpoint = locate(self.settings.entailment_model)
        labels = {label.lower() for label in checkpoint.config.get("id2label", {}).values()}
        if not {"entailment", "contradiction"} <= labels:
            raise SetupError("--entailment-model needs the labels entailment and contradiction")
        return checkpoint
