"""The real architectures with random weights, and made-up posts, for a machine with no hub."""

import json

import numpy as np
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from cutline_models.detector import Detector
from cutline_models.pixels.ranker.ranker import SHIPPED, Ranker
from cutline_models.pixels.siglip_text import TextTower
from cutline_models.runtime.checkpoints import locate
from cutline_models.runtime.device import Device
from cutline_models.runtime.stored import Stored
from cutline_models.settings import DetectorSettings
from cutline_models.training.distillation import RANK

SIZES = {"large": (256, 1024, 24), "base": (224, 768, 12)}
NOUNS = "police farmer student nurse boat truck dog crowd pilot train horse doctor tower artist"
NOUNS += " soldier singer driver teacher bridge flag banner crane tractor statue tent bus child"
ADJECTIVES = "young old angry tired red huge small wet muddy burning empty famous quiet yellow"
VERBS = "blocks follows watches passes pulls greets carries faces joins leaves pushes meets"
PLACES = "Paris Texas Kenya Lima Oslo Japan Berlin Cairo Sydney Madrid Chile Nepal Ohio Rome"
WORDS = f"<pad> <unk> yes no a the photo of taken in near {NOUNS} {ADJECTIVES} {VERBS} {PLACES}"


def random_models(folder, size):
    """SigLIP 2 with a claim encoder, BLIP-VQA base, and the shipped ranker relabelled.

    The made-up captions share most of their claims, so the settings turn the text cache off.
    """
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
    checkpoint = locate(str(folder / "siglip"))
    student = TextTower(checkpoint, Stored(checkpoint, Device("cpu"))).untrained_student(RANK)
    save_file(student, folder / "student", {"backbone": checkpoint.label})
    settings = {"backbone": str(checkpoint.folder), "claim_encoder": str(folder / "student")}
    ranker = Ranker.load(SHIPPED / size / "cutline.safetensors")
    ranker.card.trained_with = Detector(DetectorSettings(**settings), training=True).models
    (folder / "ranker").write_bytes(ranker.to_bytes())
    return {**settings, "ranker": folder / "ranker", "text_cache": 1}


def caption(choices, clauses=1):
    def word(words):
        return choices.choice(words.split())

    def clause():
        subject, thing = (f"the {word(ADJECTIVES)} {word(NOUNS)}" for _ in range(2))
        return f"{subject} {word(VERBS)} {thing} in {word(PLACES)}"

    return "T" + " as ".join(clause() for _ in range(clauses))[1:]


def photo(choices):
    noise = np.random.default_rng(choices.getrandbits(32))
    return Image.fromarray(noise.integers(0, 256, (45, 60, 3), np.uint8))
