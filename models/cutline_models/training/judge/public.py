"""Pairs from the public data sets that `docs/judge.md` lists."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

from cutline_models.errors import SetupError
from cutline_models.training.judge.pairs import (
    AGREES,
    CONFLICTS,
    CORRECTS,
    FITS,
    HONEST,
    REPEATS,
    SILENT,
    Label,
    Pair,
    Split,
    split_of,
)
from cutline_models.words.cleaning import readable

Row = dict[str, Any]

_FACT_CHECKS = 0.34, 0.3
_OTHERS = 0.55, 0.2
"""Shares for training and for the threshold. Fact-checks are few, so more of them are kept back."""
_ONE_STORY = timedelta(3)


class PublicData:
    def __init__(self, folder: Path, split: Split, random: Random) -> None:
        self._folder, self._split, self._random = folder, split, random
        self.cases: dict[str, dict[str, Row]] = defaultdict(dict)
        """VERITE's captions and their reposts, by group and kind."""
        for name in ("verite/dev", "reposts/posts"):
            for row in self._rows(name, _FACT_CHECKS):
                if row["kind"] != "swapped":
                    self.cases[row["group"]][row["kind"]] = row
        self.chatter = [row["text"] for row in self._rows("everyday/posts")]

    def as_posted(self, most: int) -> list[Pair]:
        """Each post against its photo's true caption, with at most so many from a large set."""
        sets = [self._tweets("consistent", 12), self._unrelated(), self._captions("cosmos")]
        sets += [self._captions(name) for name in ("wikipedia", "bing", "5pils")]
        return [*self._fact_checks(), *(pair for each in sets for pair in self._some(each, most))]

    def for_training(self) -> list[Pair]:
        """Also the other way round, so that a fact-checker's style cannot give the answer."""
        pairs = [*self._fact_checks(), *self.against_the_lie()]
        pairs += self._some(self._tweets("consistent", 12), 450)
        pairs += self._some(self._tweets("out_of_context", 6), 100)
        pairs += self._some(self._unrelated(), 600)
        for name, most in {"cosmos": 250, "5pils": 300, "wikipedia": 800, "bing": 150}.items():
            for pair in self._some(self._captions(name), most):
                turned = replace(pair, earlier=pair.post, post=pair.earlier)
                pairs.append(turned if self._random.random() < 0.3 else pair)
        return [
            replace(pair, earlier=_clean(pair.earlier), post=_clean(pair.post)) for pair in pairs
        ]

    def _fact_checks(self) -> Iterator[Pair]:
        labels = dict.fromkeys(["lie", "lie_foreign", "miscaptioned"], CONFLICTS)
        labels |= {"honest": AGREES, "honest_foreign": AGREES, "debunk": CORRECTS}
        for case in self.cases.values():
            for kind in sorted(labels.keys() & case.keys()):
                yield _pair(case["true"], case[kind], labels[kind], kind)

    def against_the_lie(self) -> Iterator[Pair]:
        labels = {"lie": REPEATS, "lie_foreign": REPEATS, "true": CONFLICTS, "debunk": CORRECTS}
        labels |= dict.fromkeys(["honest", "honest_foreign"], CONFLICTS | FITS)
        for case in self.cases.values():
            for kind in sorted(labels.keys() & case.keys()):
                yield _pair(case["miscaptioned"], case[kind], labels[kind], kind)
            if "lie" in case:
                yield _pair(case["lie"], case["miscaptioned"], REPEATS, "miscaptioned")

    def _tweets(self, label: str, most: int) -> Iterator[Pair]:
        """Tweets of one photo tell one story. Each meets the photo's first or its longest."""
        photos = defaultdict(list)
        for row in self._rows("tweets/stream"):
            if row["label"] == label:
                photos[row["group"]].append(row)
        for first, *rest in photos.values():
            longest = max([first, *rest], key=lambda row: len(row["text"]))
            for row in self._random.sample(rest, min(most, len(rest))):
                earlier = self._random.choice([first, first if row is longest else longest])
                days = [datetime.fromisoformat(each["created_at"]) for each in (earlier, row)]
                if label == "consistent" or abs(days[0] - days[1]) < _ONE_STORY:
                    yield _pair(earlier, row, HONEST, "tweets")

    def _unrelated(self) -> Iterator[Pair]:
        captions = [case["true"]["text"] for case in self.cases.values()]
        if self._split == "train":
            captions += [pair.earlier for pair in self._some(self._captions("cosmos"), 200)]
            captions += [pair.earlier for pair in self._some(self._captions("5pils"), 100)]
        for text in self.chatter:
            caption = self._random.choice(captions)
            yield Pair(caption, text, SILENT, "everyday", text, posted="2026-12-01")

    def _captions(self, name: str) -> Iterator[Pair]:
        for row in self._rows(f"caption-pairs/{name}"):
            label, lang = CONFLICTS if row["conflict"] else AGREES, row.get("langs", ["en"])[-1]
            yield Pair(row["earlier"], row["later"], label, name, row["group"], lang)

    def _some(self, pairs: Iterator[Pair], most: int) -> list[Pair]:
        every = list(pairs)
        return self._random.sample(every, min(most, len(every)))

    def _rows(self, name: str, shares: tuple[float, float] = _OTHERS) -> list[Row]:
        path = self._folder / f"{name}.jsonl"
        if not path.is_file():
            raise SetupError(f"{path} is missing: docs/judge.md lists the files")
        rows = map(json.loads, filter(str.strip, path.read_text("utf-8-sig").split("\n")))
        grouped = ({"group": row.get("earlier"), **row} for row in rows)
        return [row for row in grouped if split_of(row["group"], *shares) == self._split]


def _clean(text: str) -> str:
    return readable(text).value


def _pair(earlier: Row, post: Row, label: Label, kind: str) -> Pair:
    days = {"earlier_day": earlier.get("created_at"), "posted": post.get("created_at")}
    lang = post.get("language", "en" if kind != "tweets" else None)
    return Pair(earlier["text"], post["text"], label, kind, post["group"], lang, **days)
