"""How common a word is in each of some forty languages, from wordfreq's lists.

wordfreq's own dictionaries would take 150 MB for all of them. Sorted checksums take 10 MB.
"""

import zlib
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

RAREST = 3.0
"""On the Zipf scale: once in a million words. "the" is 7.7, and "flood" is 4.3."""

_OUR_CODES = {"nb": "no", "fil": "tl", "sh": "hr"}


@cache
def languages() -> tuple[str, ...]:
    return tuple(_OUR_CODES.get(code, code) for code in _files())


@lru_cache(20_000)
def zipf(word: str, lang: str) -> float:
    """0 for a word that is rarer than `RAREST`, and for a language with no list.

    >>> zipf("Nice", "en") > zipf("Nice", "de") > zipf("Erftstadt", "en") == 0
    True
    """
    return float(table([word])[0, languages().index(lang)]) if lang in languages() else 0


def table(words: Sequence[str]) -> NDArray[np.float32]:
    """Each word's Zipf frequency in each of `languages()`."""
    checksums, columns, zipfs = _lists()
    wanted = np.array([_checksum(word.replace("İ", "i").casefold()) for word in words], np.uint32)
    found = np.zeros((len(words), len(languages())), np.float32)
    ranges = zip(
        checksums.searchsorted(wanted), checksums.searchsorted(wanted, "right"), strict=True
    )
    for row, (start, end) in zip(found, ranges, strict=True):
        row[columns[start:end]] = zipfs[start:end]
    return found


def _checksum(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace"))


@cache
def _files() -> dict[str, str]:
    import wordfreq

    return dict(sorted(wordfreq.available_languages("small").items()))


@cache
def _lists() -> tuple[NDArray[np.uint32], NDArray[np.uint8], NDArray[np.float16]]:
    import wordfreq

    checksums, columns, zipfs = [], [], []
    for column, file in enumerate(_files().values()):
        bands = wordfreq.read_cBpack(file)  # The words of band i have the frequency 10^(-i/100).
        words = (word.encode() for band in bands for word in band)
        checksums.append(np.fromiter(map(zlib.crc32, words), np.uint32))
        columns.append(np.full(len(checksums[-1]), column, np.uint8))
        levels = (9 - np.arange(len(bands)) / 100).astype(np.float16)
        zipfs.append(levels.repeat([len(band) for band in bands]))
    order = np.concatenate(checksums).argsort(kind="stable")
    return (
        np.concatenate(checksums)[order],
        np.concatenate(columns)[order],
        np.concatenate(zipfs)[order],
    )
