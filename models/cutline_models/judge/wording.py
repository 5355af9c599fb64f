"""How alike two captions are in their words."""

import re
from collections.abc import Sequence
from functools import lru_cache

from cutline_models.words.cleaning import clean

_WORD = re.compile(r"[^\W_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_COMMON = frozenset(
    """a an the and or but of to in on at by for from with as into over after before during near is
    are was were be been has have had will it its this that these those he she they we you i his her
    their our my your who what which when where there here not no so up out just now rt via user
    http https www com photo photograph image picture pic shows show showing today""".split()
)
_LONGEST = 2000


@lru_cache(1024)
def spoken(text: str) -> str:
    """The caption's own words, in lower case and with a space on each side of each."""
    return f" {' '.join(_WORD.findall(clean(text[:_LONGEST]).value.lower()))} "


@lru_cache(1024)
def stems(text: str) -> frozenset[str]:
    """Of the words that carry meaning, those in hashtags too."""
    text = re.sub(r"https?://\S+", " ", text[:_LONGEST])
    words = _WORD.findall(_CAMEL.sub(" ", text).lower())
    return frozenset(word[:5] for word in words if word not in _COMMON and len(word) > 1)


def repeats(text: str, earlier: str) -> bool:
    """Whether the words are the same, or those of `earlier` with at most two more around them.

    >>> repeats("WOW floods in #Valencia today!! https://t.co/x", "Floods in Valencia today")
    True
    >>> repeats("Floods in Valencia today", "Floods"), repeats("", "")
    (False, False)
    """
    new, old = spoken(text), spoken(earlier)
    added, length = len(new.split()) - len(old.split()), len(old.split())
    return bool(length) and old in new and added <= min(2, length // 2)


def likeness(one: str, other: str) -> float:
    return len(stems(one) & stems(other)) / max(len(stems(one) | stems(other)), 1)


def share_a_tag(one: str, other: str) -> bool:
    """Whether a hashtag of either stands in the other, as a tag or as words.

    >>> share_a_tag("Cabs afloat #HurricaneSandy", "After hurricane Sandy"), share_a_tag("#a1", "b")
    (True, False)
    """
    return any(
        stems(tag) and stems(tag) <= stems(text)
        for tagged, text in ((one, other), (other, one))
        for tag in re.findall(r"#\w+", tagged[:_LONGEST])
    )


def stories(texts: Sequence[str]) -> list[int]:
    """The places of captions that each say something, and share no word with one another.

    >>> stories(["Bank raises interest rates", "wow", "Police arrest two men", "Rates rise again"])
    [0, 2]
    """
    found: list[int] = []
    for place, text in enumerate(texts):
        if len(stems(text)) >= 3 and not any(stems(text) & stems(texts[at]) for at in found):
            found.append(place)
    return found
