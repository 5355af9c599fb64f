"""The installed command, on real weights."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cutline.commands.demo import bundled_photo
from cutline.settings import Settings, flag
from cutline_models.runtime.checkpoints import SMALL_BACKBONE
from cutline_streams.audit.comparison import TOLERANCE
from tests.support import stand_in
from tests.support.cluster import ROOT

CUTLINE = [str(Path(sys.executable).with_name("cutline"))]


def run(*arguments, cwd=None, **environment):
    return subprocess.run(
        [*CUTLINE, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env={**os.environ, **environment},
    )


def test_help_imports_no_heavy_library():
    result = run("worker", "--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "--brokers" in result.stdout
    assert "click" in imported
    assert not imported & {"torch", "spacy", "numpy", "faust", "transformers", "aiohttp"}


def test_every_setting_is_in_the_manual():
    manual = (ROOT / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`{flag(name)}`" not in manual] == []


def test_a_bad_setting_names_its_flag_and_variable():
    result = run("models", CUTLINE_DEVICE="abacus")
    assert result.returncode == 2
    assert "--device (CUTLINE_DEVICE)" in result.stderr


def test_a_scan_in_which_nothing_could_be_read_fails():
    result = subprocess.run(
        [*stand_in.COMMAND, "scan", "-", "--no-memory"],
        input=gzip.compress(b"junk\rmore junk"),
        capture_output=True,
        cwd=ROOT,
    )
    assert (result.returncode, len(result.stdout.splitlines())) == (1, 2)
    assert b"with a dead letter: 2." in result.stderr


def test_check_shows_a_hostile_caption_as_text():
    caption = "Floods hit [bold]Valencia[/bold] \x1b[2J\x9b31m\u202e today"
    result = run("check", bundled_photo("rocket"), caption, COLUMNS="100")
    assert "[bold]Valencia[/bold]" in result.stdout
    assert not set(result.stdout + result.stderr) & set("\x1b\x9b\u202e")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--answerer", "Salesforce/blip-vqa-base"], "cutline train"),
        (["--backbone", "Salesforce/blip-vqa-base"], "takes a siglip model"),
        (["--ranker", __file__], "is not a ranker"),
    ],
    ids=["answerer", "backbone", "ranker"],
)
def test_models_that_do_not_fit_are_refused_with_the_way_forward(flags, said):
    result = run("check", bundled_photo("cat"), "A cat", *flags)
    assert result.returncode == 2
    assert said in result.stderr


def test_send_worker_and_tail_agree_with_scan(cluster, tmp_path):
    captions = {
        "rocket": "A rocket on its launch pad",
        "cat": "A tabby cat with green eyes",
        "coffee": "A cup of espresso",
    }
    lines = [
        json.dumps({"id": f"{name}-{topic}", "text": text, "images": [{"path": f"{name}.jpg"}]})
        for name in captions
        for topic, text in captions.items()
    ]
    for name in captions:
        (tmp_path / f"{name}.jpg").symlink_to(bundled_photo(name))
    (tmp_path / "posts.jsonl").write_text(
        "\r\n".join([*lines, "", "{not json"]), encoding="utf-8-sig"
    )
    cluster.environment["CUTLINE_BACKBONE"] = SMALL_BACKBONE
    scan = cluster.run("scan", tmp_path / "posts.jsonl", command=CUTLINE)
    *scanned, letter = map(json.loads, scan.stdout.splitlines())
    assert (letter["error"], letter["line"]) == ("invalid_json", 11)

    cluster.worker("--batch-size", 2, command=CUTLINE)
    assert cluster.run("send", tmp_path / "posts.jsonl", command=CUTLINE).returncode == 1
    cluster.caught_up(120)
    streamed = {verdict["id"]: verdict for verdict in cluster.read("verdicts")}
    assert len(streamed) == len(scanned) == 9
    for verdict in scanned:
        assert streamed[verdict["id"]]["score"] == pytest.approx(verdict["score"], abs=TOLERANCE)
    tailed = cluster.run("tail", "--all", "--no-follow", "--json", command=CUTLINE).stdout
    accused = {v["post_id"] for v in streamed.values() if v["verdict"] == "out_of_context"}
    assert {json.loads(line)["post_id"] for line in tailed.splitlines()} == accused != set()
    assert cluster.count("dead_letters") == 1
