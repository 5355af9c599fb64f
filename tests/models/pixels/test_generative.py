import json

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from cutline_models.messages import Query
from cutline_models.pixels.generative import load_answerer
from cutline_models.runtime.checkpoints import locate
from cutline_models.runtime.device import Device
from tests.support.photos import photo

BLIP = "Salesforce/blip-vqa-base"
QUESTIONS = ["Is this a cat?", "Is the photo about a rocket on a launch pad?"]
TINY = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
LANGUAGE_MODELS = {
    "t5": {
        "d_model": 32,
        "d_kv": 16,
        "d_ff": 32,
        "num_layers": 1,
        "num_heads": 2,
        "decoder_start_token_id": 0,
    },
    "opt": {**TINY, "ffn_dim": 32, "word_embed_proj_dim": 32},
}


def queries(name, side):
    square = np.asarray(photo(name).resize((side, side), Image.Resampling.BILINEAR))
    return [Query(name, square, question) for question in QUESTIONS]


def generated(answerer, query, tokens, model=None):
    """The first step of `generate`, one question at a time, as the paper ran it."""
    pixels = Device("cpu", "float32").pixel_values([query.square], *answerer._normalisation)
    output = (model or answerer._model).generate(
        pixel_values=pixels,
        input_ids=torch.tensor([tokens]),
        max_new_tokens=1,
        output_logits=True,
        return_dict_in_generate=True,
    )
    logits = output.logits[0][0]
    return float(logits[answerer._yes].logsumexp(0) - logits[answerer._no].logsumexp(0))


@pytest.fixture(scope="module")
def blip():
    return load_answerer(locate(BLIP), Device("cpu", "float32"))


def test_blip_answers_from_the_photo_and_encodes_each_once(blip):
    passes = []
    with blip._model.vision_model.register_forward_hook(lambda *_: passes.append(1)):
        answers = blip.answer(queries("cat", 384) + queries("rocket", 384))
    assert (answers > 0).tolist() == [True, False, False, True]
    assert len(passes) == 2


def test_blip_agrees_with_generate(blip):
    asked = queries("cat", 384)
    plain = transformers.BlipForQuestionAnswering.from_pretrained(locate(BLIP).folder)
    wanted = [generated(blip, q, blip._tokenizer(q.question).input_ids, plain) for q in asked]
    assert blip.answer(asked) == pytest.approx(wanted, abs=1e-3)
    assert load_answerer(locate(BLIP), Device()).answer(asked) == pytest.approx(wanted, abs=0.3)


@pytest.mark.parametrize("kind", LANGUAGE_MODELS)
def test_a_tiny_blip_2_agrees_with_generate(kind, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(locate(BLIP).folder)
    image_token = len(tokenizer)
    config = transformers.Blip2Config(
        vision_config={
            **TINY,
            "intermediate_size": 32,
            "image_size": 28,
            "patch_size": 14,
            "initializer_range": 0.2,
        },
        qformer_config={**TINY, "intermediate_size": 32, "encoder_hidden_size": 32},
        text_config={"model_type": kind, "vocab_size": image_token + 1, **LANGUAGE_MODELS[kind]},
        num_query_tokens=4,
        image_token_index=image_token,
    )
    torch.manual_seed(0)
    transformers.Blip2ForConditionalGeneration(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    processor = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(processor))
    answerer = load_answerer(locate(str(tmp_path)), Device("cpu", "float32"))
    asked = queries("cat", 28) + queries("rocket", 28)
    prompts = [tokenizer(f"Question: {query.question} Answer:").input_ids for query in asked]
    wanted = [
        generated(answerer, q, [image_token] * 4 + p) for q, p in zip(asked, prompts, strict=True)
    ]
    assert answerer.answer(asked) == pytest.approx(wanted, abs=1e-5)
    assert len(set(wanted)) == 4
