"""Labelled posts: Cutline's own files, and NewsCLIPpings and VERITE as they are published."""

import csv
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from cutline_models.errors import SetupError
from cutline_streams.formats.files import read_posts
from cutline_streams.formats.inputs import Input

_VERITE_KINDS = {"true": "true", "miscaptioned": "miscaptioned", "out-of-context": "swapped"}


def read_labelled(path: Path, visual_news: Path | None = None) -> Iterator[Input]:
    """The layout is told by the file's name: `VERITE.csv`, or a NewsCLIPpings `.json` split."""
    if path.is_dir():
        path /= "VERITE.csv"
    try:
        if path.name == "VERITE.csv":
            return _inputs(list(_verite(path)), path.parent)
        if path.suffix == ".json":
            origin = _visual_news(path, visual_news)
            return _inputs(list(_newsclippings(path, origin)), origin)
    except (KeyError, TypeError, ValueError) as error:
        raise SetupError(f"{path} is not in its data set's published layout: {error!r}") from None
    return read_posts(path)


def _inputs(rows: Iterable[dict[str, Any]], folder: Path) -> Iterator[Input]:
    for line, row in enumerate(rows, 1):
        yield Input(json.dumps({"id": line, **row}).encode(), line=line, folder=folder)


def _verite(path: Path) -> Iterator[dict[str, Any]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            kind = _VERITE_KINDS[row["label"].lower()]
            yield {
                "text": row["caption"],
                "images": [{"path": row["image_path"]}],
                "label": "consistent" if kind == "true" else "out_of_context",
                "kind": kind,
                "group": Path(row["image_path"]).stem.rpartition("_")[2],  # true_7 and false_7
            }


def _newsclippings(path: Path, origin: Path) -> Iterator[dict[str, Any]]:
    articles = {
        article["id"]: article for article in json.loads((origin / "data.json").read_bytes())
    }
    for pair in json.loads(path.read_bytes())["annotations"]:
        yield {
            "text": articles[pair["id"]]["caption"],
            "images": [{"path": articles[pair["image_id"]]["image_path"]}],
            "label": "out_of_context" if pair["falsified"] else "consistent",
            "group": pair["id"],
        }


def _visual_news(path: Path, given: Path | None) -> Path:
    beside = [parent / "visual_news" for parent in path.resolve().parents]
    for folder in [given] if given else beside:
        for origin in (folder / "origin", folder):
            if (origin / "data.json").exists():
                return origin
    raise SetupError(
        f"{path.name} is read as a NewsCLIPpings split, which needs VisualNews' origin/data.json: "
        "pass its folder as --visual-news. A file of posts has the ending .jsonl or .csv."
    )
