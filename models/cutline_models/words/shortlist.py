"""Chooses the few passages of a very long post that are worth a model's time."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from cutline_models.words.dates import find_dates
from cutline_models.words.language import other_languages
from cutline_models.words.letters import fold
from cutline_models.words.passages import Passage
from cutline_models.words.place_names import TOKEN
from cutline_models.words.places import Gazetteer

_STEM = 5
_EARLIER_LENGTH = 2000


def shortlist(
    passages: Sequence[Passage], earlier: Sequence[str], gazetteer: Gazetteer, most: int = 4
) -> list[Passage]:
    """At most `most` passages, in the post's order. `earlier` has the photo's earlier captions.

    A passage earns its place by what it has and the others lack: a word of an earlier caption,
    a place, a date, its language or its source. So padding cannot bury a claim by repeating
    such things. The first and the last passage get a head start.
    """
    if len(passages) <= most:
        return list(passages)
    known = set().union(*(_stems(text[:_EARLIER_LENGTH]) for text in earlier))
    traits = [_traits(passage, known, gazetteer) for passage in passages]
    counts = Counter(trait for each in traits for trait in each)
    scores = [
        sum(weight * math.log(len(passages) / counts[trait]) for trait, weight in each.items())
        for each in traits
    ]
    text = [at for at, passage in enumerate(passages) if passage.source == passages[0].source]
    for at in text[0], text[-1]:
        scores[at] += 3 * math.log(len(passages))
    best = sorted(range(len(passages)), key=lambda at: -scores[at])[:most]
    return [passages[at] for at in sorted(best)]


def _traits(passage: Passage, known: set[str], gazetteer: Gazetteer) -> dict[str, float]:
    places = gazetteer.find(passage.text, passage.lang)
    dates = find_dates(passage.text, passage.lang, None)
    traits = dict.fromkeys(_stems(passage.text) & known, 1.0)
    traits[f"from {passage.source}"] = traits[f"in {passage.lang}"] = 3
    traits |= {"has place": 3} if places else {}
    traits |= dict.fromkeys(
        (f"in {lang}" for lang in other_languages(passage.text, passage.lang)), 4
    )
    traits |= {"has date": 2} if dates else {}
    near = (abs(place.span[0] - each.span[0]) < 60 for place in places for each in dates)
    return traits | ({"has place and date": 2} if any(near) else {})


def _stems(text: str) -> set[str]:
    """The starts of words, which most inflections share. Single characters count in pairs."""
    words = TOKEN.findall(fold(text))
    pairs = (one + other for one, other in pairwise(words) if len(one) == len(other) == 1)
    return {word[:_STEM] for word in words if len(word) > 2}.union(pairs)
