"""Loads a model through transformers, whose import takes seconds."""

from typing import Any

import transformers

from cutline_models.runtime.checkpoints import Checkpoint
from cutline_models.runtime.device import Device


def load_pretrained(architecture: str, checkpoint: Checkpoint, device: Device) -> tuple[Any, Any]:
    """The model and its tokenizer, to which a special token in a user's text is only text."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = getattr(transformers, architecture).from_pretrained(
        checkpoint.folder, dtype=device.dtype
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        checkpoint.folder, padding_side="right", split_special_tokens=True
    )
    return model.to(device.target).eval(), tokenizer
