"""The report as one HTML page that needs no network."""

import base64
import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import jinja2

from cutline_schemas.verdict import Verdict
from cutline_streams.desk.summary import KINDS, Summary

_FOLDER = Path(__file__).with_name("templates")

_STANDINGS = {
    "post": "Posted earlier",
    "archive": "In the archive",
    "upheld": "Found out of context",
    "overturned": "Cleared by a moderator",
}


@dataclass(frozen=True)
class Piece:
    text: str
    evidence: list[int]
    """The claims that cover it."""
    tone: str


def render(summary: Summary, title: str) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["words"] = lambda name: name.replace("_", " ")
    environment.tests["web_address"] = lambda url: (
        (url or "").lower().startswith(("http://", "https://"))
    )
    script = (_FOLDER / "report.js").read_text(encoding="utf-8")
    return environment.get_template("report.html").render(
        summary=summary,
        title=title,
        kinds=KINDS,
        standings=_STANDINGS,
        pieces=pieces,
        made=datetime.now(UTC),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def pieces(verdict: Verdict) -> list[Piece]:
    """The caption, cut wherever a claim starts or ends. The narrowest claim sets the tone."""
    text = verdict.post.text
    spans = {
        index: item.span
        for index, item in enumerate(verdict.evidence)
        if item.span and item.kind != "caption"
    }
    result = []
    for start, end in pairwise(sorted({0, len(text), *(at for s in spans.values() for at in s)})):
        over = [index for index, span in spans.items() if span[0] <= start and end <= span[1]]
        over.sort(key=lambda index: spans[index][1] - spans[index][0])
        result.append(
            Piece(text[start:end], over, verdict.evidence[over[0]].answer if over else "")
        )
    return result
