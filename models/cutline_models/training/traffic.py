"""The scores that the pixels gave to a stretch of real traffic, taken from its verdicts."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cutline_models.errors import SetupError
from cutline_models.pixels.ranker.ranker import SHIPPED, Models, Ranker
from cutline_models.pixels.ranker.terms import Array
from cutline_schemas.verdict import Pipeline, Verdict


@dataclass(frozen=True)
class Traffic:
    pipeline: Pipeline
    scores: Array
    """One for each case with a photo. NaN where the pixels did not decide."""
    hours: float
    left_out: int
    """Verdicts from other models than the latest verdict's, whose scores do not compare."""

    @property
    def models(self) -> Models:
        return Models.model_validate(self.pipeline.model_dump())

    def ranker(self, path: Path | None) -> Ranker:
        """The one that gave the scores: the file at `path`, or else one that ships."""
        for each in [path] if path else sorted(SHIPPED.glob("*/*.safetensors")):
            if (ranker := Ranker.load(each)).label == self.pipeline.ranker:
                return ranker
        raise SetupError(
            f"The verdicts are from the ranker {self.pipeline.ranker}. Pass its file as --ranker, "
            "or choose a time in which the present one ran."
        )


def read_traffic(verdicts: Iterable[Verdict]) -> Traffic:
    """Reposts and redeliveries count once."""
    cases: dict[str, dict[int, float]] = defaultdict(dict)
    periods: dict[str, tuple[float, float]] = {}
    pipelines: dict[str, Pipeline] = {}
    counts: Counter[str] = Counter()
    for verdict in verdicts:
        if verdict.post.images:
            key = verdict.pipeline.model_dump_json(exclude={"fingerprint", "threshold", "memory"})
            by_memory = any(item.kind == "earlier_use" for item in verdict.evidence)
            score = math.nan if by_memory or verdict.score is None else verdict.score
            cases[key][hash(verdict.case_id)] = score
            time = verdict.decided_at.timestamp()
            first, last = periods.get(key, (time, time))
            periods[key], pipelines[key] = (min(first, time), max(last, time)), verdict.pipeline
            counts[key] += 1
    if not cases:
        raise SetupError("No post with a photo was judged in that time")
    key = max(periods, key=lambda each: periods[each][1])
    first, last = periods[key]
    scores = np.fromiter(cases[key].values(), float)
    return Traffic(pipelines[key], scores, (last - first) / 3600, counts.total() - counts[key])
