"""Chooses the few words of a passage that a finding points at."""

from collections.abc import Sequence

import regex

from cutline_models.judge.messages import Words
from cutline_models.judge.reading import Reading
from cutline_models.spans import overlaps
from cutline_models.words.letters import UNSPACED
from cutline_models.words.passages import Passage
from cutline_schemas.verdict import Span

MOST_WORDS = 8
_SHARE = 0.5
"""A word is marked if it is at least this likely to be false, beside the likeliest."""
_SHARED_WORD = 0.3
"""What is left of that chance for a word that the other text has too."""

_WORD = regex.compile(rf"[^\W{UNSPACED}]+(?:['.,-][^\W{UNSPACED}]+)*")
_UNSPACED = regex.compile(f"[{UNSPACED}]+")


def false_words(text: str, other: str, reading: Reading, first: Sequence[Span] = ()) -> list[Span]:
    """Runs of at most `MOST_WORDS` in all: those in `first`, and then the likeliest to be false."""
    shared = set(_WORD.findall(other.casefold()))
    chances = {}
    for start, end in _words(text, reading):
        chance = reading.falsity((start, end))
        chances[start, end] = chance * (_SHARED_WORD if text[start:end].casefold() in shared else 1)
    least = _SHARE * max(chances.values(), default=0)
    chances |= {word: 2 for word in chances if overlaps(word, *first)}
    ranked = sorted(chances, key=lambda word: -chances[word])[:MOST_WORDS]
    runs: list[tuple[Span, float]] = []
    for start, end in sorted(word for word in ranked if chances[word] >= least):
        span, best = (start, end), chances[start, end]
        if runs and not text[runs[-1][0][1] : start].strip(" "):
            (begins, _), before = runs.pop()
            span, best = (begins, end), max(best, before)
        runs.append((span, best))
    return [span for span, _ in sorted(runs, key=lambda run: -run[1])]


def words_of(passage: Passage, marks: Sequence[Span] = (), said: str | None = None) -> Words:
    """`marks` are ranges of the passage's cleaned text."""
    return Words(
        passage.source,
        None if passage.source == "text" else passage.original,
        tuple(passage.span(*mark) for mark in marks),
        said or (passage.text[slice(*marks[0])] if marks else ""),
        passage.region_of(*marks[0]) if marks else passage.region,
        None if passage.lang == "und" else passage.lang,
    )


def _words(text: str, reading: Reading) -> list[Span]:
    """Where a script has no spaces, each token counts as a word."""
    runs = {run.span() for each in reading.tokens for run in _UNSPACED.finditer(text, *each.span)}
    return sorted({word.span() for word in _WORD.finditer(text)} | runs)
