"""Chooses the few passages of a very long post that are worth a model's time."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from cutline_models.words import frequency
from cutline_models.words.dates import find_dates
from cutline_models.words.language import other_languages
from cutline_models.words.letters import fold
from cutline_models.words.passages import Passage
from cutline_models.words.place_names import TOKEN
from cutline_models.words.places import Gazetteer

_STEM = 5
_EARLIER_LENGTH = 2000
_SENTENCE = 100
"""Characters. Traits count together only if they are this close."""
_ANYWHERE = -1


class _Trait(NamedTuple):
    position: int
    name: str
    weight: float


def shortlist(
    passages: Sequence[Passage], earlier: Sequence[str], gazetteer: Gazetteer, most: int = 4
) -> list[Passage]:
    """At most `most` passages, in the post's order. `earlier` has the photo's earlier captions.

    A passage earns its place by what it has and the others lack: a telling word of an earlier
    caption, a place, a date, its language or its source. So padding cannot bury a claim by
    repeating such things. The text's first and last passages get a head start.
    """
    if len(passages) <= most:
        return list(passages)
    known = _telling_stems(" ".join(text[:_EARLIER_LENGTH] for text in earlier))
    traits = [
        [
            _Trait(_ANYWHERE, f"from {passage.source}", 3),
            *_facts(passage.text, passage.lang, gazetteer),
            *(_Trait(at, stem, known[stem]) for at, stem in _stems(passage.text) if stem in known),
        ]
        for passage in passages
    ]
    counts = Counter(name for each in traits for name in {trait.name for trait in each})
    rarity = {name: math.log(2 * len(passages) / count) for name, count in counts.items()}
    scores = [_best_stretch(each, rarity) for each in traits]
    text = [at for at, passage in enumerate(passages) if passage.source == passages[0].source]
    scores[text[0]] += 1.5 * math.log(len(passages))
    scores[text[-1]] = math.inf
    best = sorted(range(len(passages)), key=lambda at: -scores[at])[:most]
    return [passages[at] for at in sorted(best)]


def _best_stretch(traits: list[_Trait], rarity: dict[str, float]) -> float:
    stretches = (
        {
            name: weight
            for at, name, weight in traits
            if at == _ANYWHERE or 0 <= at - start < _SENTENCE
        }
        for start in {trait.position // 20 * 20 for trait in traits}
    )
    return max(sum(weight * rarity[name] for name, weight in each.items()) for each in stretches)


@lru_cache(1024)
def _facts(text: str, lang: str, gazetteer: Gazetteer) -> list[_Trait]:
    """Kept, since each photo of an album asks about the same passages."""
    places, dates = gazetteer.find(text, lang), find_dates(text, lang, None)
    languages = " ".join(sorted({lang, *other_languages(text, lang)}))
    return [
        _Trait(_ANYWHERE, f"in {languages}", 1.5),
        *(_Trait(each.span[0], "a place", 2) for each in places),
        *(
            _Trait(each.span[0], "a relative date" if each.relative else "a date", 1.5)
            for each in dates
        ),
    ]


def _telling_stems(text: str) -> dict[str, float]:
    """With a weight from 0 for the commonest words of any language, to 2 for rare ones."""
    words = TOKEN.findall(text)
    weights = dict(
        zip(words, (5.6 - frequency.table(words).max(1)).clip(0, 2).tolist(), strict=True)
    )
    stems = {stem: 1.0 for _, stem in _stems(text)}
    return stems | {fold(word)[:_STEM]: weight for word, weight in weights.items()}


def _stems(text: str) -> Iterator[tuple[int, str]]:
    """The starts of words, which most inflections share. Single characters count in pairs."""
    for word, then in pairwise([*TOKEN.finditer(fold(text)), None]):
        if word and len(word[0]) > 2:
            yield word.start(), word[0][:_STEM]
        elif word and then and len(word[0] + then[0]) == 2:
            yield word.start(), word[0] + then[0]
