"""Checks and times the CUDA path. It downloads no weights: the models have random ones.

    python -m benchmarks.gpu [--posts 6000]

Random weights prove speed and agreement between devices, and nothing about accuracy.
"""

import argparse
import io
import json
import random
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers

from cutline import Cutline
from cutline_models import probes
from cutline_models.answerers.device import Device
from cutline_models.answerers.generative import Query, load_answerer
from cutline_models.answerers.siglip import Siglip
from cutline_models.checkpoints import locate
from cutline_models.detector import Detector
from cutline_models.ranker.ranker import SHIPPED, Ranker
from cutline_models.settings import DetectorSettings
from cutline_streams import metrics

SIZES = {"large": (256, 1024, 24), "base": (224, 768, 12)}
NOUNS = "police farmer student nurse boat truck dog crowd pilot train horse doctor tower artist"
NOUNS += " soldier singer driver teacher bridge flag banner crane tractor statue tent bus child"
ADJECTIVES = "young old angry tired red huge small wet muddy burning empty famous quiet yellow"
VERBS = "blocks follows watches passes pulls greets carries faces joins leaves pushes meets"
PLACES = "Paris Texas Kenya Lima Oslo Japan Berlin Cairo Sydney Madrid Chile Nepal Ohio Rome"
WORDS = f"<pad> <unk> yes no a the photo of taken in near {NOUNS} {ADJECTIVES} {VERBS} {PLACES}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=6000)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--size", choices=SIZES, default="large")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        settings = random_models(Path(name), options.device, options.size)
        print(Device(options.device).info().name, "torch", torch.__version__)
        agreement(Path(name), options.device)
        if options.device != "cpu":
            out_of_memory(settings)
        throughput(settings, Path(name), options.posts)


def random_models(folder, device, size):
    """SigLIP 2 and BLIP-VQA base at their real sizes, and the shipped ranker relabelled."""
    torch.manual_seed(0)
    side, width, layers = SIZES[size]
    tower = {
        "hidden_size": width,
        "intermediate_size": 4 * width,
        "num_hidden_layers": layers,
        "num_attention_heads": width // 64,
    }
    tokenizer = Tokenizer(
        models.WordLevel({w: i for i, w in enumerate(WORDS.lower().split())}, "<unk>")
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    siglip = transformers.SiglipModel(
        transformers.SiglipConfig(
            text_config={**tower, "vocab_size": 256_000},
            vision_config={**tower, "image_size": side},
        )
    )
    blip = transformers.BlipForQuestionAnswering(
        transformers.BlipConfig(vision_config={"initializer_range": 0.02})
    )
    for name, model in (("siglip", siglip), ("blip", blip)):
        model.save_pretrained(folder / name)
        transformers.PreTrainedTokenizerFast(
            tokenizer_object=tokenizer, pad_token="<pad>"
        ).save_pretrained(folder / name)
    normalisation = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "blip/preprocessor_config.json").write_text(json.dumps(normalisation))
    settings = {"backbone": str(folder / "siglip"), "device": device}
    ranker = Ranker.load(SHIPPED / size / "cutline.safetensors")
    ranker.card.trained_with = Detector(DetectorSettings(**settings), training=True).models
    (folder / "ranker").write_bytes(ranker.to_bytes())
    return {**settings, "ranker": folder / "ranker"}


def agreement(folder, name):
    noise = np.random.default_rng(0)
    photos = {
        side: list(noise.integers(0, 256, (4, side, side, 3), np.uint8)) for side in (224, 256, 384)
    }
    texts = [caption(random.Random(seed))[: 20 + 9 * seed] for seed in range(4)]
    queries = [Query(str(i), photo, text) for i, photo in enumerate(photos[384]) for text in texts]
    results = []
    for device in (Device(name), Device("cpu", "float32")):
        siglip = Siglip(locate(str(folder / "siglip")), device)
        votes = load_answerer(locate(str(folder / "blip")), device).answer(queries)
        results.append((siglip.embed_photos(photos[siglip.side]), siglip.embed_texts(texts), votes))
    ours, reference = results
    cosines = [
        (a.astype(float) * b).sum(-1).min() for a, b in zip(ours[:2], reference[:2], strict=True)
    ]
    print(f"least cosine to fp32 on the CPU: photos {cosines[0]:.4f}, texts {cosines[1]:.4f}")
    print(f"largest difference in BLIP's log-odds: {np.abs(ours[2] - reference[2]).max():.3f}")
    assert min(cosines) > 0.995


def out_of_memory(settings):
    encoder = Detector(DetectorSettings(**settings)).encoder()
    batch = [probes.prepared({224, 256}) for _ in range(256)]
    encoder([replace(batch[0], photos={})])
    torch.cuda.empty_cache()
    info = encoder.info()
    torch.cuda.set_per_process_memory_fraction((info.reserved_bytes + 400e6) / info.total_bytes)
    answered = len(encoder(batch))
    failures = torch.cuda.memory_stats()["num_ooms"]
    torch.cuda.set_per_process_memory_fraction(1.0)
    print(
        f"with 400 MB to spare: {answered} of {len(batch)} posts answered, after {failures} splits"
    )
    assert failures
    assert answered == len(batch)


def throughput(settings, folder, count):
    """From a file of posts to verdicts. No photo repeats, and the text cache is off."""
    choices, noise = random.Random(0), np.random.default_rng(0)
    with (folder / "posts.jsonl").open("w") as posts:
        for number in range(count):
            file = io.BytesIO()
            coarse = Image.fromarray(noise.integers(0, 256, (45, 60, 3), np.uint8))
            coarse.resize((640, 480), Image.Resampling.BICUBIC).save(file, "JPEG", quality=85)
            (folder / f"{number}.jpg").write_bytes(file.getvalue())
            post = {"id": number, "text": caption(choices), "images": [{"path": f"{number}.jpg"}]}
            print(json.dumps(post), file=posts)
    with Cutline(**settings, text_cache=1) as cutline:
        started, spent = time.monotonic(), time.process_time()
        claims = [len(verdict.evidence) - 1 for verdict in cutline.scan(folder / "posts.jsonl")]
        seconds, spent = time.monotonic() - started, time.process_time() - spent
    print(f"scan: {len(claims) / seconds:.0f} posts a second, {np.mean(claims):.1f} claims each")
    for stage in ("prepare", "encode", "decide"):
        busy = metrics.REGISTRY.get_sample_value("cutline_compute_seconds_sum", {"stage": stage})
        print(f"  {stage}: {1000 * busy / count:.2f} ms a post, over all its processes")
    print(f"  main process: {1000 * spent / count:.2f} ms of CPU a post")


def caption(choices):
    noun, adjective, verb, place = (
        lambda words=words: choices.choice(words.split())
        for words in (NOUNS, ADJECTIVES, VERBS, PLACES)
    )
    return f"The {adjective()} {noun()} {verb()} the {adjective()} {noun()} in {place()}"


if __name__ == "__main__":
    main()
