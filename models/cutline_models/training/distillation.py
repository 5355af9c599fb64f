"""Teaches the text tower to read a claim without its padding, which is most of its cost."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import structlog
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import cosine_similarity

from cutline_models.detector import Detector
from cutline_models.errors import SetupError
from cutline_models.pixels.ranker.terms import Array
from cutline_models.pixels.siglip import Siglip
from cutline_models.pixels.siglip_text import TextTower
from cutline_models.runtime.cache import cached
from cutline_models.runtime.device import Device
from cutline_models.runtime.stored import Stored

log = structlog.get_logger()

RANK = 8
BATCH = 32
RATE = 1e-3
HELD_OUT = 256


def distil_captions(detector: Detector, captions: Sequence[str], epochs: int, out: Path) -> float:
    read = detector.reader().read([(caption, None) for caption in captions])
    prompts = list(dict.fromkeys(claim.prompt for caption in read for claim in caption.claims))
    if len(prompts) < BATCH:
        raise SetupError(
            f"The captions make {len(prompts)} claims. A good student needs thousands."
        )
    wanted = _padded(detector, prompts)
    device = Device(detector.settings.device, detector.settings.dtype, learning=True)
    tower = TextTower(detector.backbone, Stored(detector.backbone, device))
    student, cosine = distil(tower, device, prompts, wanted, epochs)
    save_file(student, out, {"backbone": detector.backbone.label})
    return cosine


def _padded(detector: Detector, prompts: Sequence[str]) -> Array:
    teacher = Siglip(detector.backbone, Device(detector.settings.device, detector.settings.dtype))
    cache = detector.cache("texts")
    embeddings: dict[str, Array] = {}
    for start in range(0, len(prompts), 512):
        log.info("embedding claims", done=start, of=len(prompts))
        chunk = {prompt: prompt for prompt in prompts[start : start + 512]}
        embeddings |= cached(cache, chunk, teacher.embed_texts)
    return np.stack([embeddings[prompt] for prompt in prompts])


def distil(
    tower: TextTower, device: Device, prompts: Sequence[str], wanted: Array, epochs: int
) -> tuple[dict[str, Tensor], float]:
    """The student, and its mean cosine to the `wanted` embeddings of prompts that it never saw."""
    texts, targets = tower.tokens(prompts), device.put(wanted).float()
    generator = np.random.default_rng(0)
    held, seen = np.split(generator.permutation(len(texts)), [min(HELD_OUT, len(texts) // 4)])
    student = {
        name: value.requires_grad_() for name, value in tower.untrained_student(RANK).items()
    }

    def cosine(chosen: Array) -> Tensor:
        rounded = {name: value.to(device.dtype) for name, value in student.items()}
        embeddings = tower.unpadded([texts[index] for index in chosen], rounded)
        return cosine_similarity(embeddings.float(), targets[chosen]).mean()

    order = np.concatenate([generator.permutation(seen) for _ in range(epochs)])
    batches = np.array_split(order, max(1, len(order) // BATCH))
    # The head is a full matrix, so each of its steps moves the output far more.
    rates = {name: RATE / 10 if name == "head" else RATE for name in student}
    optimiser = torch.optim.Adam(
        [{"params": [student[name]], "lr": rate} for name, rate in rates.items()],
        betas=(0.9, 0.98),
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 30, 1 - step / len(batches))
    )
    for step, batch in enumerate(batches):
        optimiser.zero_grad()
        fit = cosine(batch)
        (-fit).backward()
        torch.nn.utils.clip_grad_norm_(student.values(), 1)
        optimiser.step()
        schedule.step()
        if step % 50 == 0:
            log.info("distilling", step=step, of=len(batches), cosine=round(fit.item(), 3))
    with torch.no_grad():
        return {name: value.half().cpu() for name, value in student.items()}, cosine(held).item()
