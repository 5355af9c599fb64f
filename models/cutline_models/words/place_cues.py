"""Whether a word that some place is called means that place, from its spelling and neighbours."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import regex

from cutline_models.words import frequency
from cutline_models.words.letters import UNSPACED, capitals_mark_names, fold
from cutline_models.words.place_names import TOKEN, entries, place_words, word_key

_UNSPACED = regex.compile(f"[{UNSPACED}]")
_SYLLABLE = regex.compile(r"\p{Hangul}")
_ARABIC_PREFIX = regex.compile(r"^(?:و?[بل]|و)(?=\p{Arabic}{3})")
_KIN = {"ru": ("uk",), "uk": ("ru",), "bg": ("ru",), "be": ("ru",), "sk": ("cs",), "ms": ("id",)}


@dataclass(frozen=True)
class Hit:
    """Words that some place is called. They may still mean something else."""

    first: int
    last: int
    bearers: dict[int, int]
    """The people that each place counts with under this name, by its number in the index."""
    inflected: bool
    qualifies_only: bool
    """A region's postal code, which is no name on its own: "Paris, TX"."""

    @property
    def people(self) -> int:
        return max(self.bearers.values())


class Words:
    """A text as a list of words."""

    def __init__(self, text: str, lang: str) -> None:
        self.text, self.lang = text, lang
        tokens = list(TOKEN.finditer(fold(text)))
        self.spans = [token.span() for token in tokens]
        self.keys = [word_key(token[0]) for token in tokens]
        self._marked = capitals_mark_names(text)

    def written(self, first: int, last: int) -> str:
        return self.text[self.spans[first][0] : self.spans[last][1]]

    def gap(self, index: int) -> str:
        """What stands before a word. The text's ends count as the ends of sentences."""
        if not 0 < index < len(self.spans):
            return "!"
        return self.text[self.spans[index - 1][1] : self.spans[index][0]]

    def forms(self, first: int, last: int, stem: str) -> Iterator[tuple[str, bool]]:
        """The keys that a name may have if `stem` is followed by the word `last`.

        With each comes whether it takes the word as inflected.
        """
        key, initial = self.keys[last], self.text[self.spans[last][0]]
        yield stem + key, False
        if initial.isupper() and len(stem + key) < 7:
            if self.written(first, last).isupper():
                yield (stem + key).upper(), False
            if "," in self.gap(first) and (len(key) > 2 or self._is_shortened(last)):
                yield f"{stem}{key} ~", False
        if not initial.islower() or not self._marked or stem:
            for ending, base in _endings(self.lang).get(key[-1:], ()):
                bare = key.removesuffix(ending) + base
                if key.endswith(ending) and len(bare) >= (2 if _SYLLABLE.match(key) else 3):
                    yield stem + bare, True
        if not stem and not key.isascii() and (bare := _ARABIC_PREFIX.sub("", key)) != key:
            yield bare, True

    def could_be_place(self, hit: Hit) -> bool:
        written = self.written(hit.first, hit.last)
        if self._marked and written.islower():
            return self._is_cued(hit) and hit.people > 500_000 and self._excess(hit) < -1.5
        short = written.isupper() or _UNSPACED.match(written) or _SYLLABLE.match(written)
        if len(written) < (2 if short or hit.qualifies_only else 3):
            return False
        return hit.qualifies_only or self._excess(hit) < 1.5

    def is_place(self, hit: Hit) -> bool:
        """For a name that no region or country follows."""
        if self._is_in_a_name(hit):
            return False
        written, people, excess = self.written(hit.first, hit.last), hit.people, self._excess(hit)
        if people < 100_000 and len(hit.bearers) > 3:
            return False  # So common a name has bearers that the index lacks: "Hyde Park".
        if _UNSPACED.match(written):
            return people > (500_000 if len(written) < 3 else 50_000) and excess < -1
        cued, hinted = self._is_cued(hit), self._follows("weakly_before", hit)
        if not self._marked or not written[0].isupper():
            if frequency.zipf(written, self.lang) > 5.8:  # "TELL US"
                return self.keys[hit.first - 1] == "the" and people > 1_000_000
            least = 20_000 if cued or hinted else 200_000
            return excess < (-0.7 if cued else -1.2) and people > least
        if cued:
            return excess < (-0.5 if self.lang == "de" else 0.3)
        common = self._opens(hit.first) or self.lang == "de"
        return excess < (-1 if common or people < 100_000 else -0.7) and (
            hinted or people > 100_000
        )

    def _excess(self, hit: Hit) -> float:
        """How much more common the word is than its place's size explains, in powers of ten.

        It is about -2 for most towns, -1.5 for Paris, and above -0.5 for Nice, Reading and Obama.
        """
        written = self.written(hit.first, hit.last)
        parts = [written] if _UNSPACED.match(written) else TOKEN.findall(written)
        common = min(frequency.zipf(part, self.lang) for part in parts) - 1.5 * (len(parts) > 1)
        return max(common, 2) - math.log10(max(hit.people, 1000))

    def _is_shortened(self, index: int) -> bool:
        return self.written(index, index).isupper() or self.gap(index + 1)[:1] in (".", "!")

    def _opens(self, index: int) -> bool:
        return self.gap(index).strip() not in ("", ",")

    def _is_capital(self, index: int) -> bool:
        return self.text[self.spans[index][0]].isupper()

    def _follows(self, kind: str, hit: Hit) -> bool:
        listed = _cues(kind, self.lang)
        return self.gap(hit.first) in (" ", "'") and self.keys[hit.first - 1] in listed

    def _precedes_a_cue(self, hit: Hit) -> bool:
        after = hit.last + 1
        return self.gap(after) in (" ", "'") and self.keys[after] in _cues("after", self.lang)

    def _is_cued(self, hit: Hit) -> bool:
        return self._follows("before", hit) or self._precedes_a_cue(hit)

    def _is_in_a_name(self, hit: Hit) -> bool:
        """As in "Paris Hilton" and "Michael Jordan". German writes every noun with a capital."""
        if not self._is_capital(hit.first):
            return False
        anyway = self.lang == "de" or not self._marked
        before, after, led = hit.first - 1, hit.last + 1, self._follows("before", hit)
        joined = self.gap(hit.first) in (" ", "-") and not led
        if joined and self._is_part_of_a_name(before, anyway or self._opens(before)):
            return True
        if self.gap(after) not in (" ", "-") or self._precedes_a_cue(hit):
            return False
        kind = self.keys[after] in entries(place_words()["kinds"])
        return not kind and self._is_part_of_a_name(after, anyway)

    def _is_part_of_a_name(self, index: int, capital_anyway: bool) -> bool:
        word = self.written(index, index)
        if not word[0].isupper() or word.isupper() or frequency.zipf(word, self.lang) > 6.3:
            return False
        # A name is rare, or about as common in other languages as in this one.
        elsewhere = sorted(frequency.table([word])[0])[-8]
        here = frequency.zipf(word, self.lang)
        return not capital_anyway or here - elsewhere < 1


@cache
def _cues(kind: str, lang: str) -> frozenset[str]:
    listed = (place_words()[kind].get(code, "") for code in (lang, *_KIN.get(lang, ())))
    return frozenset(fold(word) for words in listed for word in entries(words))


@cache
def _endings(lang: str) -> dict[str, list[tuple[str, str]]]:
    """What may be written, and what the name then ends in, by the last letter."""
    listed = (place_words()["endings"].get(code, "") for code in (lang, *_KIN.get(lang, ())))
    endings: dict[str, list[tuple[str, str]]] = {}
    for rule in dict.fromkeys(rule for rules in listed for rule in entries(rules)):
        ending, _, base = rule.partition(">")
        endings.setdefault(ending[-1], []).append((ending, base))
    return endings
