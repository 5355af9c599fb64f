"""Foils: honest captions with one object, action or attribute changed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from cutline_models.claims.claim import Claim
from cutline_models.spans import overlaps
from cutline_schemas.verdict import Span


@dataclass(frozen=True)
class Foil:
    text: str
    changed: Span
    """The new words."""
    part: str
    """object, action or attribute."""


def foils(captions: Sequence[tuple[str, Sequence[Claim]]]) -> list[Foil | None]:
    """One for each caption, given with its claims, if it has a word that can be changed.

    The new word comes from another caption, where it has the same part and the same ending.
    """
    random = Random(0)
    slots = [sorted(set(_slots(text, claims))) for text, claims in captions]
    words: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (text, _), own in zip(captions, slots, strict=True):
        for part, (start, end) in own:
            words[part, _ending(text[start:end])].append(text[start:end].lower())
    made: list[Foil | None] = []
    for (text, _), own in zip(captions, slots, strict=True):
        foil = None
        if own:
            part = random.choice(sorted({part for part, _ in own}))
            start, end = random.choice([span for each, span in own if each == part])
            old = text[start:end]
            new = random.choice(words[part, _ending(old)])
            if new not in text.lower():
                new = new.title() if old[0].isupper() else new
                foil = Foil(text[:start] + new + text[end:], (start, start + len(new)), part)
        made.append(foil)
    return made


def holds(claim: Claim, text: str, changed: Span) -> bool:
    """Whether the claim states the changed words, and does not just reach across them."""
    start, end = changed
    stem = text[start:end].lower().split()[-1][:3]
    return overlaps(claim.span, (start, end)) and stem in claim.phrase.lower()


def _slots(text: str, claims: Sequence[Claim]) -> Iterator[tuple[str, Span]]:
    for claim in claims:
        if claim.negated:
            continue
        if claim.kind == "object" and not claim.names:
            yield "object", claim.span
        elif claim.kind in ("attribute", "activity") or len(claim.terms) == 3:
            word = re.compile(rf"\b{re.escape(claim.terms[1].removesuffix('e'))}\w*", re.I)
            if found := word.search(text, *claim.span):
                yield "attribute" if claim.kind == "attribute" else "action", found.span()


def _ending(word: str) -> str:
    return next(each for each in ("ing", "ed", "s", "") if word.lower().endswith(each))
