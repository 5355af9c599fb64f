"""The real judge around a fast stand-in for its network, with no places and no text in images.

A caption with "elsewhere" contradicts any archived one, and one with "today" dates its photo.
One that holds an earlier caption repeats it, and one with "debunk" corrects a lie.
"""

import re
from types import SimpleNamespace

from cutline_models.judge.card import Card
from cutline_models.judge.reading import Reading, Relation, Token
from cutline_models.judge.weigher import Weigher

CARD = Card(
    base="stand-in@1",
    trained_on=0,
    calibration={
        "conflict": [1, 0, 0],
        "repeat": [1, -9, 0],
        "upheld": [1, -9, 0, 0],
        "dating": [1, 0],
    },
    thresholds={"archive": 0.9, "earlier_post": 0.9},
)
DATING = "today", "june", "2019"
NO_PLACES = SimpleNamespace(find=lambda *_: [])


def read(pairs):
    return [reading(earlier.lower(), post.lower()) for earlier, post in pairs]


def reading(earlier, post):
    rules = {
        Relation.CORRECTS: "debunk" in post,
        Relation.CONFLICTS: "elsewhere" in post and "elsewhere" not in earlier,
        Relation.REPEATS: " " in earlier and earlier in post,
        Relation.FITS: "today" in post,
        Relation.SILENT: True,
    }
    relation = next(relation for relation, holds in rules.items() if holds)
    tokens = (
        Token(word.span(), float(word[0] == "elsewhere"), float(word[0] in DATING))
        for word in re.finditer(r"\w+", post)
    )
    chances = tuple(0.9996 if each == relation else 0.0001 for each in Relation)
    return Reading(chances, tuple(tokens))


_JUDGE = Weigher(read, CARD, NO_PLACES, lambda *_: [])


def judge(hearings):
    return _JUDGE(hearings)
