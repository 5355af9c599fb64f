"""Labelled posts: Cutline's own files, and NewsCLIPpings and VERITE as they are published."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from cutline_models.errors import SetupError
from cutline_streams.formats.files import read_posts, text_lines
from cutline_streams.formats.inputs import Input

_VERITE_KINDS = {"true": "true", "miscaptioned": "miscaptioned", "out-of-context": "swapped"}


def read_labelled(path: Path, visual_news: Path | None = None) -> Iterator[Input]:
    """A file of posts, `VERITE.csv` or its folder, or a NewsCLIPpings `.json` split."""
    if path.is_dir():
        path /= "VERITE.csv"
    try:
        if path.name == "VERITE.csv":
            return _inputs(list(_verite(path)), path.parent)
        if path.suffix == ".json" and _is_newsclippings(path):
            origin = _visual_news(path, visual_news)
            return _inputs(list(_newsclippings(path, origin)), origin)
    except (KeyError, TypeError, ValueError) as error:
        raise SetupError(f"{path} is not in its data set's published layout: {error!r}") from None
    return read_posts(path)


def _is_newsclippings(path: Path) -> bool:
    """A split is one object that holds the list `annotations`. Any other file holds posts."""
    with path.open("rb") as file:
        return (
            re.search(rb'"annotations"\s*:\s*\[\s*\{[^{}]*"image_id"', file.read(1 << 20))
            is not None
        )


def _inputs(rows: Iterable[dict[str, Any]], folder: Path) -> Iterator[Input]:
    for line, row in enumerate(rows, 1):
        yield Input(json.dumps({"id": line, **row}).encode(), line=line, folder=folder)


def _verite(path: Path) -> Iterator[dict[str, Any]]:
    for row in csv.DictReader(text_lines(path)):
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
        "pass its folder as --visual-news."
    )
