import numpy as np
import torch
from transformers import Dinov2Model

from benchmarks.finder import digest
from cutline_models.copies import finder
from cutline_models.copies.dinov2 import Dinov2
from cutline_models.copies.sketch import sketch
from cutline_models.runtime.checkpoints import FINDER_MODEL, locate
from cutline_models.runtime.device import Device
from tests.support.photos import photo


def test_the_label_changes_with_the_weights_so_that_memories_are_indexed_again():
    assert finder.LABEL.endswith(f"@{digest()}")


def test_the_features_are_those_of_plain_transformers():
    checkpoint = locate(FINDER_MODEL)
    squares = [finder.square(sketch(photo(name)).jpeg) for name in ("cat", "rocket", "temple")]
    pixels = Device("cpu", "float32").pixel_values(
        [each[..., None] for each in squares], [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    )
    with torch.inference_mode():
        tokens = Dinov2Model.from_pretrained(checkpoint.folder)(pixels).last_hidden_state
    wanted = torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], 1).numpy()
    for dtype, least in (("float32", 0.9999), ("auto", 0.99)):
        ours = Dinov2(checkpoint, Device("cpu", dtype), finder.SIDE)(squares)
        lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(wanted, axis=1)
        assert ((ours * wanted).sum(1) / lengths).min() > least
