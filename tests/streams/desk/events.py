"""Alerts, retractions and reviews as the worker and moderators write them."""

import hashlib
from datetime import UTC, datetime

from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Verdict

HOSTILE = (
    "Floods hit Valencia </blockquote><script>alert(1)</script><img src=x onerror=alert(2)> {{7*7}}"
)
PIPELINE = {
    **dict.fromkeys(["fingerprint", "version", "parser", "backbone", "answerer", "ranker"], "x"),
    "threshold": 0.9,
}


def digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def served(host, name, data):
    """A photo of a post, put on the host."""
    host.routes[f"/{name}"] = data
    return {"url": host.url(f"/{name}"), "sha256": hashlib.sha256(data).hexdigest()}


def span(text, words):
    return text.index(words), text.index(words) + len(words)


def claim(kind="object", answer="no", weight=1.0, **fields):
    given = {"kind": kind, "answer": answer, "weight": weight, **fields}
    return {"question": "Is it so?", "span": None, "image": 0, **given}


def use(text="A launch in Florida", **fields):
    usual = {"post_id": "wire-1", "created_at": "2015-02-11T00:00:00Z", "standing": "archive"}
    return {**usual, "text": text, "trusted": True, "conflict": True, "image": 0, **fields}


def alert(post_id, text, offset=0, post=(), **fields):
    """With only the fields of release 0.1, unless others are given. Equal texts are one case."""
    uses = fields.get("earlier_uses")
    usual = {
        "id": digest(post_id, text, fields.get("round")),
        "post_id": post_id,
        "case_id": digest(text),
        "decided_at": datetime.now(UTC),
        "post": {"text": text, "images": [], **dict(post)},
        "verdict": "out_of_context",
        "reason": None,
        "basis": "archive" if uses else "pixels",
        "score": 0.99,
        "bias": 0,
        "explanation": f"It was published as “{uses[0]['text']}”." if uses else "It does not fit.",
        "evidence": [claim("earlier_use" if uses else "caption", weight=4.6)],
        "parser": "spacy",
        "pipeline": PIPELINE,
        "source": {"topic": "posts", "partition": 0, "offset": offset},
    }
    return Verdict.model_validate(usual | fields)


def retraction(of, cause, **fields):
    names = {"verdict_id": of.id, "post_id": of.post_id, "case_id": of.case_id}
    now = datetime.now(UTC)
    return Retraction(id=digest(of.id, cause), cause=cause, retracted_at=now, **names, **fields)
