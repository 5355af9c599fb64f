"""Whether a fact-checker's rating, which is free text in any language, calls a claim false.

Fact-checkers choose from small sets of labels, which `ratings.txt` holds. One unknown word may be a
negation, so a rating is false only if all of its words are accounted for, or if its number says so.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import Literal

Rating = Literal["false", "true", "unclear"]
Words = tuple[str, ...]

MOST_WORDS = 12

# What follows is an explanation. A comma ends a verdict only if a whole clause comes after it.
_END_OF_VERDICT = re.compile(r"[.:;!|।。]|\s[-–—]\s|,(?=(?:\s+\S+){4})")
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0655]")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+")


def read_rating(
    text: str, value: object = None, worst: object = None, best: object = None
) -> Rating:
    """The words decide. The number stands in for unknown ones, and can veto them.

    >>> read_rating("Falso: la foto es de 2015"), read_rating("Partly false", 1, 1, 5)
    ('false', 'unclear')
    >>> read_rating("Five red herrings", "1", "1", "5"), read_rating("Not fake")
    ('false', 'true')
    """
    position = _position(value, worst, best)
    said = stated(text, _lexicon())
    if said is None:
        return "false" if position == 0 else "true" if position == 1 else "unclear"
    return "unclear" if said == "false" and position == 1 else said


def stated(text: str, lexicon: Mapping[Words, str]) -> Rating | None:
    """What the first verdict in the text says, or None if one of its words is unknown."""
    for part in _END_OF_VERDICT.split(unicodedata.normalize("NFKC", text[:300])):
        labels = _labels(words_of(part), lexicon)
        if labels is None:
            return None
        if labels:
            return "false" if labels == {"false"} else "true" if labels == {"true"} else "unclear"
    return None


def words_of(text: str) -> Words:
    """Without case and accents. A question mark is a word, since it takes a verdict back.

    >>> words_of("#ENGAÑOSO?")
    ('enganoso', '?')
    """
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold().replace("ı", "i"))
    kept = (
        each if unicodedata.category(each)[0] in "LMN" else " ? " if each in "?؟" else " "
        for each in unicodedata.normalize("NFC", bare)
    )
    return tuple(_WORD.findall("".join(kept)))


def known() -> Iterator[tuple[str, str]]:
    """Each rating or filler of the lexicon, with its class."""
    for line in files(__package__).joinpath("ratings.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            head, _, ratings = line.partition(":")
            yield from ((rating.strip(), head.split()[1]) for rating in ratings.split("|"))


@cache
def _lexicon() -> dict[Words, str]:
    return {words_of(rating): label for rating, label in known()}


def _labels(words: Words, lexicon: Mapping[Words, str]) -> set[str] | None:
    """The classes of the known phrases that make up the words, taking the longest first."""
    labels = set()
    if len(words) > MOST_WORDS:
        return None
    while words:
        size = next((size for size in range(len(words), 0, -1) if words[:size] in lexicon), 0)
        if not size:
            return None
        labels.add(lexicon[words[:size]])
        words = words[size:]
    return labels - {"filler"}


def _position(value: object, worst: object, best: object) -> float | None:
    """From 0 at the scale's worst to 1 at its best. schema.org's default scale is 1 to 5."""
    worst, best = 1 if worst in (None, "") else worst, 5 if best in (None, "") else best
    try:
        number, low, high = (float(str(each)) for each in (value, worst, best))
        return (number - low) / (high - low)
    except (ValueError, ZeroDivisionError):
        return None
