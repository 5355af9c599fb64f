"""Training the gate, and reading each training text with a gate that never saw it."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from cutline_models.errors import SetupError
from cutline_models.pixels.gate import Reading, features
from cutline_models.pixels.ranker.terms import Array
from cutline_models.training.examples import Example
from cutline_models.training.judge.stories import read_stories
from cutline_models.words.cleaning import clean
from cutline_models.words.language import is_english

FOLDS = 5
PASSING = 0.18
"""The share of ordinary posts that the gate lets through."""
FEWEST = 100


@dataclass(frozen=True)
class Source:
    """Texts of one sort. A weight is positive for yes, negative for no, and 0 for neither."""

    texts: Sequence[str]
    report: float
    earnest: float


@dataclass(frozen=True)
class FittedGate:
    weights: Array
    unseen: dict[str, Reading]
    """For each cleaned training text, the reading of a gate that was fitted without it."""
    passing: dict[str, float]
    """The share of each source that passes, by those readings."""

    def as_unseen(self, example: Example) -> Example:
        """The post as a gate would read it that had not learned from it."""
        caption = example.answers.caption
        passages = tuple(
            replace(each, **self.unseen[each.text]._asdict()) if each.text in self.unseen else each
            for each in caption.passages
        )
        caption = replace(caption, passages=passages, reports=any(p.report > 0 for p in passages))
        return replace(example, answers=replace(example.answers, caption=caption))


def written(name: str) -> list[str]:
    """The lines of one of the model-written lists."""
    return Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()


def fit_gate(
    headlines: Sequence[str], captions: Sequence[str], ordinary: Sequence[str], vectors: Any
) -> FittedGate:
    """`ordinary` is a sample of real traffic, and `captions` are a newsroom's, if there are any."""
    if min(len(set(headlines)), len(set(ordinary))) < FEWEST:
        raise SetupError(f"The gate needs {FEWEST} different news posts, and as many ordinary ones")
    sources = {
        "ordinary posts": Source(ordinary, -1, 0),
        "headlines": Source(headlines, 0.6, 0.3),
        "captions": Source(captions, 0.05, 0.02),
        "reports": Source(written("reports"), 1, 2),
        "stories": Source(_stories(), 0.2, 0.3),
        "descriptions": Source(written("descriptions"), 2, 1),
        "chatter": Source(written("chatter"), -1, 0),
        "jokes": Source(written("jokes"), 0, -4),
    }
    cleaned = {name: [clean(text).value for text in each.texts] for name, each in sources.items()}
    labelled = {
        text: (sources[name].report, sources[name].earnest)
        for name, texts in cleaned.items()
        for text in texts
        if text and (name != "ordinary posts" or is_english(text, None))
    }
    rows, signed = _matrix(list(labelled), vectors), np.array(list(labelled.values()))
    folds = np.array([_fold(text) for text in labelled])
    readings = np.zeros(signed.shape)
    for fold in range(FOLDS):
        others = folds != fold
        readings[~others] = rows[~others] @ _fit(rows[others], signed[others])
    reports = dict(zip(labelled, readings[:, 0], strict=True))
    odds = {name: [reports.get(text, -99) for text in texts] for name, texts in cleaned.items()}
    shift = np.array([np.quantile(odds["ordinary posts"], 1 - PASSING), 0])
    weights = _fit(rows, signed)
    weights[-1] -= shift
    return FittedGate(
        np.ascontiguousarray(weights, np.float16),
        dict(zip(labelled, map(Reading._make, (readings - shift).tolist()), strict=True)),
        {name: float(np.mean(each > shift[0])) for name, each in odds.items() if each},
    )


def _stories() -> list[str]:
    """The English captions and posts that tell a story, from those that the judge learns on."""
    kinds = "A", "B", "a", "b", "neither", "now"
    lines = (line for story in read_stories("train") for kind in kinds for line in story[kind])
    return [line.text for line in lines if line.lang == "en"]


def _fold(text: str) -> int:
    """Reposts open with the same words, and so fall in one fold."""
    return zlib.crc32(text.lower()[:24].encode(errors="replace")) % FOLDS


def _matrix(texts: Sequence[str], vectors: Any) -> Any:
    columns, values = zip(*(features(text, vectors) for text in texts), strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    return csr_matrix((np.concatenate(values), np.concatenate(columns), starts))


def _fit(rows: Any, signed: Array) -> Array:
    model = LogisticRegression(
        C=4, solver="liblinear", dual=True, fit_intercept=False, tol=0.01, random_state=0
    )
    heads = (
        model.fit(rows[each != 0], each[each != 0] > 0, abs(each[each != 0])).coef_[0].copy()
        for each in signed.T
    )
    return np.column_stack(list(heads))
