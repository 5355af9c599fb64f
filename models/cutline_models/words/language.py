"""Which language a text is in. A post's tag is a hint, and a name is no evidence.

Letter sequences alone take "Floods in São Sebastião" for Portuguese. So each word votes by how
common it is in each language, a capitalised one with less weight, and letters settle the rest.
"""

from functools import cache
from typing import Any

import numpy as np
import regex

from cutline_models.words import frequency
from cutline_models.words.letters import UNSPACED

SAMPLE = 600
"""Characters that are looked at."""

_UNKNOWN = 2.0
"""The Zipf frequency that a word counts as in a language that does not list it."""
_NAME = 0.25
_LETTERS = 0.25
_TAG = 1.0
_ENGLISH = 1.0
"""Head starts, in powers of ten. A headline of names alone gets the benefit of the doubt."""

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*+(?:'(?:s|t|re|ll|ve|m|d)\b)?")
_LATIN = regex.compile(r"\p{Latin}")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_SAME = {
    **dict.fromkeys(["eng", "english", "pcm"], "en"),  # Terse English is taken for Pidgin.
    **dict.fromkeys(["arz", "ary"], "ar"),
    **dict.fromkeys(["wuu", "yue"], "zh"),
    **dict.fromkeys(["nb", "nn"], "no"),
    "in": "id",
    "iw": "he",
    "fil": "tl",
}


def is_english(text: str, lang: str | None) -> bool:
    """Whether the parser and the ranker can read it. A text with no words is left to them."""
    return detect(text, lang) in ("en", "und")


def detect(text: str, lang: str | None = None) -> str:
    """The language's ISO 639 code, or `und` for a text with no words.

    >>> detect("Floods in São Sebastião", "de"), detect("Valencia hoy", "en"), detect("आज पेरिस")
    ('en', 'es', 'hi')
    """
    words = _WORD.findall(text[:SAMPLE])
    if not words:
        return "und"
    latin = [word for word in words if _LATIN.match(word)]
    others = [word for word in words if not _LATIN.match(word)]
    tag = regex.split("[-_]", (lang or "").strip().lower())[0]
    tag = _SAME.get(tag, tag)
    if _weight(others) > _weight(latin):
        return _by_letters(" ".join(others), tag)
    return _by_words(latin, tag)


def _weight(words: list[str]) -> float:
    """About how many words they are, with less for names. Two Chinese characters make a word."""
    return sum(
        (0.5 if word[0].isupper() else 1) + len(_UNSPACED.findall(word[1:])) / 2 for word in words
    )


def _by_letters(text: str, tag: str) -> str:
    if _KANA.search(text):
        return "ja"
    letters = _letter_scores(text.lower())
    counts = frequency.table(text.split()).clip(_UNKNOWN).sum(0)
    words = dict(zip(frequency.languages(), counts.tolist(), strict=True))
    # A language with no word list is level with the best, if its letters are clearly likelier.
    unlisted = max(words.values()) - 2
    return max(
        letters, key=lambda code: letters[code] + words.get(code, unlisted) + _TAG * (code == tag)
    )


def _by_words(words: list[str], tag: str) -> str:
    zipfs = frequency.table(words).clip(_UNKNOWN)
    capitals = np.array([word[0].isupper() for word in words])
    weights = np.where(capitals, _NAME, 1.0)
    if capitals.all():
        weights[:] = 1
    elif len(words) > 1 and not capitals[1]:
        weights[0] = 0.7
    plain = [word for word, weight in zip(words, weights, strict=True) if weight > _NAME]
    letters = _letter_scores(" ".join(plain).lower())
    scores = dict(zip(frequency.languages(), (weights @ zipfs).tolist(), strict=True))
    unlisted = float(weights.sum()) * (_UNKNOWN + 1.2)

    def score(code: str) -> float:
        prior = _TAG * (code == tag) + _ENGLISH * (code == "en")
        return float(scores.get(code, unlisted) + _LETTERS * letters[code] + prior)

    return max(letters, key=score)


def _letter_scores(text: str) -> dict[str, float]:
    """Log-likelihoods in powers of ten."""
    scores: dict[str, float] = {}
    for code, score in _identifier().rank(text):
        scores.setdefault(_SAME.get(code, code), score / 2.3)
    scores.pop("zxx", None)
    return scores


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
