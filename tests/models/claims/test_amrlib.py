"""amrlib's real loading and decoding, on a small BART that is trained here to recite outputs."""

import json
import shutil

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import BartConfig, BartForConditionalGeneration, PreTrainedTokenizerFast

from cutline import Cutline
from cutline.commands.demo import bundled_photo
from cutline_models.claims.amrlib_parser import AmrlibParser
from cutline_models.claims.reader import CaptionReader
from cutline_models.errors import SetupError
from cutline_models.runtime.downloads import AMRLIB_MODEL, amrlib_folder

SOUND = "A cat chases a mouse"
REPEATING = "A big cat and a big dog sleep"
OUTPUTS = {
    SOUND: "( chase-01 :ARG0 ( cat ) :ARG1 ( mouse ) )",
    REPEATING: "( sleep-01 :ARG0 ( and :op1 ( cat :mod ( big ) ) :op2 ( dog :mod ( big_1 ) ) ) )",
    "A boy kicks a ball": "( fly-01 :ARG0 ( plane ) :destination ( moon ) )",
    "A girl rides a horse": "( ride-01 :ARG0 ( girl ) :ARG1 ( horse",
    "A man does not eat soup": "( eat-01 :ARG0 ( man ) :ARG1 ( soup ) )",
    "A woman paints a fence": "( woman )",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("amrlib") / AMRLIB_MODEL
    words = sorted(set(" ".join([*OUTPUTS, *OUTPUTS.values()]).split()))
    vocabulary = {word: i for i, word in enumerate(["<s>", "<pad>", "</s>", "<unk>", *words])}
    core = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    core.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 2)])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, pad_token="<pad>", eos_token="</s>")
    sizes = {
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 64))
    }
    task = {"parse_amr": {"model_name_or_path": "none", "max_in_len": 50, "max_out_len": 50}}
    torch.manual_seed(0)
    model = BartForConditionalGeneration(
        BartConfig(
            vocab_size=len(vocabulary), d_model=64, dropout=0.0, task_specific_params=task, **sizes
        )
    )
    inputs = tokenizer(list(OUTPUTS), padding=True, return_tensors="pt")
    labels = tokenizer(list(OUTPUTS.values()), padding=True, return_tensors="pt").input_ids
    optimiser = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(200):
        optimiser.zero_grad()
        model(inputs.input_ids, inputs.attention_mask, labels=labels).loss.backward()
        optimiser.step()
    model.generation_config.no_repeat_ngram_size = 3  # As the published models have it.
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    meta = {"model_type": "stog", "inference_module": ".parse_xfm.inference"}
    (folder / "amrlib_meta.json").write_text(json.dumps(meta))
    return folder


@pytest.fixture(scope="module")
def captions(folder, syntax):
    reader = CaptionReader(syntax, AmrlibParser(folder, "cpu"))
    return dict(zip(OUTPUTS, reader.read([(text, "en") for text in OUTPUTS]), strict=True))


def test_a_sound_graph_feeds_algorithm_1(captions):
    assert captions[SOUND].parser == "amrlib"
    assert "a cat chasing a mouse" in [claim.phrase for claim in captions[SOUND].claims]


def test_a_graph_may_repeat_itself(captions):
    assert captions[REPEATING].parser == "amrlib"


@pytest.mark.parametrize(
    "text", list(OUTPUTS)[2:], ids=["junk", "cut off", "lost negation", "partial"]
)
def test_an_unfaithful_graph_gives_way_to_the_default_parser(captions, reader, text):
    assert captions[text].parser == "spacy"
    assert captions[text].claims == reader.read([(text, "en")])[0].claims


def test_the_verdict_says_which_parser_served(folder):
    with Cutline(parser="amrlib", amrlib_model=folder) as cutline:
        verdicts = [
            cutline.check(bundled_photo("cat"), text) for text in (SOUND, "A boy kicks a ball")
        ]
    assert [verdict.parser for verdict in verdicts] == ["amrlib", "spacy"]
    assert verdicts[0].pipeline.parser.startswith("amrlib@")


def test_a_folder_cannot_name_another_module_to_import(tmp_path):
    (tmp_path / "amrlib_meta.json").write_text('{"inference_module": "os"}')
    with pytest.raises(SetupError, match="parse_xfm"):
        AmrlibParser(tmp_path, "cpu")


def test_a_published_archive_is_fetched_once(folder, host, tmp_path):
    archive = shutil.make_archive(str(tmp_path / "model"), "gztar", folder.parent, folder.name)
    host.routes["/model.tar.gz"] = (tmp_path / archive).read_bytes()
    for _ in range(2):
        fetched = amrlib_folder(tmp_path / "cache", host.url("/model.tar.gz"))
    assert (fetched / "config.json").read_text() == (folder / "config.json").read_text()
    assert len(host.requests) == 1
