"""Which language a text is in. A post's tag is a hint, and a name is no evidence.

Letter sequences alone take "Floods in São Sebastião" for Portuguese. So each word votes by how
common it is in each language, a capitalised one with less weight, and letters settle the rest.
"""

from functools import cache
from itertools import compress
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from cutline_models.words import frequency
from cutline_models.words.letters import UNSPACED

SAMPLE = 600
"""Characters that are looked at."""

_UNKNOWN = 2.5
"""The Zipf frequency that a word counts as in a language that does not list it."""
_NAME = 0.15
"""The weight of a capitalised word."""
_TAG = 1.0
_ENGLISH = 1.0
"""Head starts, in powers of ten. A headline of names alone gets the benefit of the doubt."""
_RARE = 0.5
_WIDESPREAD = frozenset(
    "en es pt fr de it nl pl tr id vi tl ru uk ar fa ur hi bn ja zh ko th".split()
)
"""The other languages are rarer in posts, and start this far behind."""
_PARTICLES = frozenset("de da do dos das del della di du des la le el al van von der bin".split())
"""Between capitalised words, these are a part of a name."""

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


def other_languages(text: str, lang: str) -> set[str]:
    """The language of several foreign words in a text, and `und` if it mixes scripts.

    >>> other_languages("I was told so. Hoy explotó otro autobús aquí. 今天", "en") == {"es", "und"}
    True
    """
    codes, words = frequency.languages(), _WORD.findall(text)
    zipfs = frequency.table(words)
    own = zipfs[:, codes.index(lang)] if lang in codes else np.inf
    foreign = zipfs[zipfs.max(1) > np.maximum(own, _UNKNOWN) + 1.5]
    found = {codes[foreign.sum(0).argmax()]} if len(foreign) > 2 else set()
    scripts = {bool(_LATIN.match(word)) for word in words}
    return found | ({"und"} if len(scripts) > 1 else set())


def _weight(words: list[str]) -> float:
    """About how many words they are, with less for names. Two Chinese characters make a word."""
    return sum(
        (0.5 if word[0].isupper() else 1) + len(_UNSPACED.findall(word[1:])) / 2 for word in words
    )


def _by_letters(text: str, tag: str) -> str:
    """For the scripts other than Latin, in which few languages compete."""
    if _KANA.search(text):
        return "ja"
    letters = _letter_scores(text)
    if _UNSPACED.match(text) and max(letters, key=lambda code: letters[code]) in ("ja", "zh"):
        return tag if tag in ("ja", "zh") else max(("zh", "ja"), key=lambda code: letters[code])
    words = _word_scores(text.split(), np.ones(len(text.split())))
    unlisted = max(words.values()) - 1
    return max(
        letters, key=lambda code: letters[code] + words.get(code, unlisted) + _lead(code, tag)
    )


def _by_words(words: list[str], tag: str) -> str:
    weights = _weights(words)
    scores = _word_scores(words, weights)
    best = max(scores, key=lambda code: scores[code] + _lead(code, tag))
    plain = [word for word, weight in zip(words, weights, strict=True) if weight > 0.6]
    unknown = frequency.table(plain)[:, frequency.languages().index(best)] == 0
    if sum(len(word) > 1 for word in compress(plain, unknown)) < 0.2 * len(words):
        return best
    # Rare words, or a language that has no list. Such a one is taken only if few words are known.
    letters = _letter_scores(" ".join(plain))
    unlisted = scores[best] - 6 * (0.6 - unknown.mean()) * len(plain) ** 0.5 - 3 / len(plain)
    return max(
        letters, key=lambda code: letters[code] + scores.get(code, unlisted) + _lead(code, tag)
    )


def _weights(words: list[str]) -> NDArray[np.float64]:
    """Low for the words that are likely to be names."""
    capitals = np.array([word[0].isupper() for word in words])
    inside = np.r_[False, capitals[:-1]] & np.r_[capitals[1:], False]
    particles = inside & np.array([word.lower() in _PARTICLES for word in words])
    weights = np.where(capitals | particles, _NAME, 1.0)
    if all(word.isupper() for word in words):
        return np.where(particles, 0.3, 0.7)
    if (weights < 1).all():
        return np.where(particles, _NAME, 0.5)
    if len(words) > 1 and not capitals[1]:
        weights[0] = max(weights[0], 0.7)
    return weights


def _lead(code: str, tag: str) -> float:
    return _TAG * (code == tag) + _ENGLISH * (code == "en") - _RARE * (code not in _WIDESPREAD)


def _word_scores(words: list[str], weights: NDArray[np.float64]) -> dict[str, float]:
    scores = weights @ frequency.table(words).clip(_UNKNOWN)
    return dict(zip(frequency.languages(), scores.tolist(), strict=True))


def _letter_scores(text: str) -> dict[str, float]:
    """Log-likelihoods, tempered, since overlapping letter sequences are not independent."""
    scores: dict[str, float] = {}
    for code, score in _identifier().rank(text.lower()):
        scores.setdefault(_SAME.get(code, code), score / len(text.encode()) ** 0.5)
    scores.pop("zxx", None)
    return scores


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
