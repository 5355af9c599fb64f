"""A language-inference model: whether one caption follows from another, or contradicts it."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from cutline_models.runtime.checkpoints import Checkpoint
from cutline_models.runtime.device import Device
from cutline_models.runtime.pretrained import load_pretrained


class Entailment:
    def __init__(self, checkpoint: Checkpoint, device: Device) -> None:
        architecture = "AutoModelForSequenceClassification"
        self._model, self._tokenizer = load_pretrained(architecture, checkpoint, device)
        self._device = device
        labels = {name.lower(): at for at, name in self._model.config.id2label.items()}
        self._wanted = [labels["entailment"], labels["contradiction"]]

    @torch.inference_mode()
    def __call__(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """For each pair, the log-odds of entailment and of contradiction."""
        size, chances = 64 if self._device.is_gpu else 8, []
        for start in range(0, len(pairs), size):
            tokens = self._tokenizer(
                list(pairs[start : start + size]),
                padding=True,
                truncation=True,
                max_length=192,
                return_tensors="pt",
            )
            chances.append(self._model(**tokens.to(self._device.target)).logits.float().softmax(-1))
        return torch.cat(chances)[:, self._wanted].logit(1e-6).cpu().numpy()
