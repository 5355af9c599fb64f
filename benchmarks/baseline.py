"""The same models in plain transformers, as a good engineer would first write them."""

import json
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoTokenizer, BlipImageProcessorPil, SiglipImageProcessorPil, SiglipModel

from cutline_models.messages import Answers
from cutline_models.runtime.device import Device
from cutline_models.runtime.hardware import cores
from cutline_models.runtime.pretrained import load_pretrained


class Baseline:
    """Batched, in the best dtype, with Cutline's own claims and ranker, and no gate or cache.

    Beside a GPU, a DataLoader's workers decode and parse on the other cores.
    """

    def __init__(self, detector):
        self.device = Device(detector.settings.device)
        folder, side = detector.backbone.folder, detector.backbone.side
        self.model = SiglipModel.from_pretrained(folder, dtype=self.device.dtype)
        self.model.to(self.device.target).eval()
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.processor = SiglipImageProcessorPil(size={"height": side, "width": side}, resample=2)
        self.reader, self.ranker = detector.reader(), detector.ranker
        self.batch_size = 128 if self.device.is_gpu else 8

    def prepare(self, posts):
        photos = [Image.open(post["images"][0]["path"]).convert("RGB") for post in posts]
        captions = self.reader.read([(post["text"], None) for post in posts], gated=False)
        texts = [
            text.lower()
            for caption in captions
            for text in (*(p.text for p in caption.passages), *(c.prompt for c in caption.claims))
        ]
        padded = {"padding": "max_length", "max_length": 64, "truncation": True}
        tokens = self.tokenizer(texts, **padded, return_tensors="pt").input_ids
        return self.processor(photos, return_tensors="pt").pixel_values, tokens, captions

    @torch.inference_mode()
    def scan(self, path):
        posts = [json.loads(line) for line in Path(path).read_text().splitlines()]
        workers = cores() - 2 if self.device.is_gpu else 0
        for pixels, tokens, captions in torch.utils.data.DataLoader(
            posts, self.batch_size, collate_fn=self.prepare, num_workers=workers
        ):
            output = self.model(tokens.to(self.device.target), self.put(pixels))
            photos, texts = (
                e.half().cpu().numpy() for e in (output.image_embeds, output.text_embeds)
            )
            for photo, caption in zip(photos, captions, strict=True):
                ends = np.cumsum([len(caption.passages), len(caption.claims)])
                passages, claims, texts = np.split(texts, ends)
                yield self.ranker.weigh(Answers(caption, [0], photo[None, None], passages, claims))

    @torch.inference_mode()
    def vision_tower(self, batches):
        size = self.processor.size["height"]
        pixels = self.put(torch.rand(self.batch_size, 3, size, size))
        for _ in range(batches):
            yield from self.model.vision_model(pixels).pooler_output.cpu()

    def put(self, pixels):
        return pixels.to(self.device.target, self.device.dtype)


class PapersRecipe:
    """BLIP-VQA with one `generate` for each question."""

    def __init__(self, checkpoint, device):
        self.model, self.tokenizer = load_pretrained("BlipForQuestionAnswering", checkpoint, device)
        self.processor = BlipImageProcessorPil()
        self.device = device

    @torch.inference_mode()
    def answer(self, queries):
        for query in queries:
            pixels = self.processor(query.square, return_tensors="pt").pixel_values
            tokens = self.tokenizer(query.question, return_tensors="pt").input_ids
            place, dtype = self.device.target, self.device.dtype
            yield self.model.generate(
                tokens.to(place), pixels.to(place, dtype), max_new_tokens=3
            ).cpu()
