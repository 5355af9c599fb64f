"""Training the judge, on a tiny language model with random weights."""

import json
import re
from dataclasses import replace
from random import Random

import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from cutline.commands.judge_training import rebuild_judge, train_judge
from cutline_models.decide import Decider
from cutline_models.errors import SetupError
from cutline_models.judge.card import Card
from cutline_models.judge.check import memory_checks
from cutline_models.judge.files import JudgeFiles
from cutline_models.judge.settings import JudgeSettings
from cutline_models.memory.uses import Recollection
from cutline_models.probes import case as harmless_case
from cutline_models.runtime.downloads import default_cache
from cutline_models.training.judge import recipe
from cutline_models.training.judge.pairs import CONFLICTS, HONEST, REPEATS
from cutline_models.training.judge.reviews import reviewed_pairs
from cutline_models.training.judge.stories import read_stories, story_pairs
from cutline_schemas.post import Post
from cutline_schemas.review import Review
from cutline_schemas.verdict import Pipeline
from tests.models.judge.hearings import hearing, use
from tests.support.stand_in_judge import judge

WIDTH = 16
WORDS = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "elsewhere", "satire", "riots", "today"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder, generator = tmp_path_factory.mktemp("tiny"), torch.Generator().manual_seed(0)
    layer = "deberta.encoder.layer.0."
    linear = [f"{layer}attention.self.{each}_proj" for each in ("query", "key", "value")]
    linear += [f"{layer}{each}.dense" for each in ("attention.output", "intermediate", "output")]
    rows = dict.fromkeys([*linear, "pooler.dense"], WIDTH) | {"classifier": 3}
    rows |= {
        "deberta.embeddings.word_embeddings": len(WORDS),
        "deberta.encoder.rel_embeddings": 512,
    }
    tensors = {}
    for name, count in rows.items():
        tensors[f"{name}.weight"] = torch.randn(count, WIDTH, generator=generator) / 4
        tensors[f"{name}.bias"] = torch.zeros(count)
    for name in (
        "deberta.embeddings",
        "deberta.encoder",
        f"{layer}attention.output",
        f"{layer}output",
    ):
        tensors[f"{name}.LayerNorm.weight"] = torch.ones(WIDTH)
        tensors[f"{name}.LayerNorm.bias"] = torch.zeros(WIDTH)
    save_file(tensors, folder / "model.safetensors")
    config = {"num_hidden_layers": 1, "num_attention_heads": 2, "layer_norm_eps": 1e-7}
    labels = {"entailment": 0, "neutral": 1, "contradiction": 2}
    config |= {"max_position_embeddings": 512, "label2id": labels}
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\ufeff" + "".join(f"{row}\r\n\r\n" for row in rows), "utf-8")
    return str(path)


def run(command, *arguments):
    return CliRunner().invoke(
        command, [*map(str, arguments), "--device", "cpu"], catch_exceptions=False
    )


@pytest.fixture(scope="module")
def rebuilt(tiny, tmp_path_factory):
    data, day = tmp_path_factory.mktemp("data"), {"created_at": "2020-01-01T00:00:00Z"}
    pairs = [{"earlier": "A lake", "later": "riots", "conflict": each} for each in (True, False)]
    sets = {
        "verite/dev": [
            {"kind": kind, "text": kind} for kind in ("true", "miscaptioned", "swapped")
        ],
        "reposts/posts": [{"kind": kind, "text": kind} for kind in ("lie", "honest", "debunk")],
        "tweets/stream": [{"label": "consistent", "text": "Wow", **day}] * 2,
        "everyday/posts": [{"text": "Good morning"}],
    } | {f"caption-pairs/{name}": pairs for name in ("cosmos", "wikipedia", "bing", "5pils")}
    for name, rows in sets.items():
        lines = (json.dumps({**row, "group": str(group)}) for group in range(12) for row in rows)
        write_lines(data / f"{name}.jsonl", lines)
    out = data / "new" / "tiny.safetensors"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recipe, "PASSES", (100,))
        patch.setattr(recipe, "story_pairs", lambda *given: story_pairs(*given)[-200:])
        result = run(rebuild_judge, data, "--judge-model", tiny, "--out", out)
    assert result.exit_code == 0, result.output
    return out


def alert(number, text):
    heard = hearing(text, use(f"A parade, take {number}"))
    case = replace(harmless_case(), post=Post(id=str(number), text=text))
    case = replace(case, recollection=Recollection(heard.uses), findings=judge([heard])[0])
    labels = dict.fromkeys(
        ["fingerprint", "version", "parser", "backbone", "answerer", "ranker"], ""
    )
    checks = memory_checks(JudgeFiles(JudgeSettings(), default_cache()), None)
    (verdict,) = Decider(checks, Pipeline(threshold=0.9, **labels))([case])
    return verdict.model_copy(update={"case_id": str(number)})


def test_rebuilt_weights_record_their_model_and_refuse_another(tiny, rebuilt):
    own = JudgeFiles(JudgeSettings(judge_model=str(tiny), judge_weights=rebuilt), default_cache())
    assert own.fetch().label == own.card.base
    assert set(own.card.calibration) == {"conflict", "repeat", "upheld", "dating"}
    assert all(0.5 <= each < 1 for each in own.card.thresholds.values())
    shipped = JudgeFiles(JudgeSettings(judge_model=str(tiny)), default_cache())
    assert own.label != shipped.label
    with pytest.raises(SetupError, match="trained on MoritzLaurer/"):
        shipped.fetch()
    with pytest.raises(SetupError, match="not a file from"):
        JudgeFiles(JudgeSettings(judge_weights=tiny / "config.json"), default_cache()).fetch()


def test_reviews_teach_the_judge(tiny, rebuilt, tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "REVIEW_RATE", 0.01)
    decisions = {"satire elsewhere": "overturned", "riots elsewhere": "upheld"}
    texts = list(decisions) * 30
    alerts = (alert(number, text).model_dump_json() for number, text in enumerate(texts))
    reviews = (json.dumps({"post_id": n, "decision": decisions[t]}) for n, t in enumerate(texts))
    files = ["--alerts", write_lines(tmp_path / "alerts.jsonl", alerts)]
    files += ["--reviews", write_lines(tmp_path / "reviews.jsonl", reviews)]
    files += ["--judge-model", tiny, "--judge-weights", rebuilt, "--out", tmp_path / "own"]
    result = run(train_judge, *files, "--epochs", 20)
    held, after, before = map(int, re.findall(r"\d+", result.output.splitlines()[-1]))
    assert before < after == held
    assert Card.of(tmp_path / "own").thresholds == Card.of(rebuilt).thresholds


def test_reviews_are_read_from_their_topic(cluster, tiny, rebuilt, tmp_path):
    cluster.create_all()
    alerts = [alert(number, "riots elsewhere").model_dump(mode="json") for number in range(5)]
    cluster.produce(alerts, topic="alerts")
    reviews = [{"post_id": str(number), "decision": "upheld"} for number in range(5)]
    cluster.produce([*reviews, {"post_id": "9"}], topic="reviews")
    files = ["--judge-model", tiny, "--judge-weights", rebuilt, "--out", tmp_path / "own"]
    result = CliRunner().invoke(train_judge, list(map(str, files)), env=cluster.environment)
    assert result.exit_code == 0, result.output
    assert "Skipped" in result.output
    assert Card.of(tmp_path / "own").trained_on > Card.of(rebuilt).trained_on


def test_a_bad_review_is_named_by_its_line(tmp_path):
    path = write_lines(tmp_path / "reviews.jsonl", ['{"post_id": "1", "decision": "maybe"}'])
    result = run(train_judge, "--alerts", path, "--reviews", path)
    assert result.exit_code == 2
    assert "line 1, is not a review: decision" in result.output


def test_an_alerts_last_decision_that_was_not_undone_counts():
    alerts = [alert(1, "Riots elsewhere"), alert(2, "A crowd today"), alert(3, "Fans elsewhere")]
    decisions = [(1, "upheld"), (1, "overturned"), (1, "undone"), (2, "overturned"), (4, "upheld")]
    pairs = reviewed_pairs(alerts, [Review(post_id=str(n), decision=d) for n, d in decisions])
    assert [(pair.post, pair.label, pair.dating) for pair in pairs] == [
        ("Riots elsewhere", CONFLICTS, None),
        ("A crowd today", HONEST, ()),
    ]


def test_each_written_post_both_conflicts_and_agrees_so_style_cannot_give_the_answer():
    pairs = story_pairs("threshold", [], Random(0))
    labels = [pair.label for pair in pairs if pair.kind in ("stories: a", "stories: b")]
    assert labels.count(CONFLICTS) == sum(len(s["a"] + s["b"]) for s in read_stories("threshold"))
    assert labels.count(CONFLICTS) <= labels.count(REPEATS)
