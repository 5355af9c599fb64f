"""Finds the places that a passage names, so that Paris agrees with France and not with Texas."""

import json
import math
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

import regex

from cutline_models.words import frequency
from cutline_models.words.geography import NamedPlace, Relation, closest, holds, relate
from cutline_models.words.letters import UNSPACED, capitals_mark_names, fold
from cutline_models.words.old_places import Place as Place
from cutline_models.words.old_places import find as find
from cutline_models.words.place_index import build_index
from cutline_models.words.place_names import TOKEN, entries, place_words, word_key
from cutline_models.words.place_names import Place as Known

__all__ = ["Gazetteer", "NamedPlace", "Relation", "closest", "relate"]

PLAUSIBLE = 30
"""A name may mean any place that has at least a thirtieth of the people of its largest bearer."""

_JOINS = regex.compile(r"[ '・·-]?|\. ?| - ")
_COMMA = regex.compile(r" ?[,(،、/] ?| | - |の|的|")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_ARABIC_PREFIX = regex.compile(r"^(?:و?[بل]|و)(?=\p{Arabic}{3})")
_KIN = {"ru": ("ru", "uk"), "uk": ("uk", "ru"), "bg": ("ru",), "be": ("ru",), "sk": ("cs",)}


@dataclass(frozen=True)
class _Hit:
    """Words that some place is called. They may still mean something else."""

    first: int
    last: int
    bearers: dict[int, int]
    """The people that each place counts with under this name, by its number in the index."""
    inflected: bool
    qualifies_only: bool
    """A region's postal code, which is no name on its own: "Paris, TX"."""


class _Words:
    """A text as words, with what their spelling and their neighbours say."""

    def __init__(self, text: str, lang: str) -> None:
        self.text, self.lang = text, lang
        tokens = list(TOKEN.finditer(fold(text)))
        self.spans = [token.span() for token in tokens]
        self.keys = [word_key(token[0]) for token in tokens]
        self.marked = capitals_mark_names(text)

    def written(self, first: int, last: int) -> str:
        return self.text[self.spans[first][0] : self.spans[last][1]]

    def gap(self, index: int) -> str:
        """What stands before a word. The text's ends count as full stops."""
        if not 0 < index < len(self.spans):
            return "!"
        return self.text[self.spans[index - 1][1] : self.spans[index][0]]

    def is_capital(self, index: int) -> bool:
        return self.text[self.spans[index][0]].isupper()

    def is_led(self, hit: _Hit) -> bool:
        """By a word such as "in"."""
        return self.gap(hit.first) == " " and self.keys[hit.first - 1] in _listed("before")

    def is_followed(self, hit: _Hit) -> bool:
        after = hit.last + 1
        joined = self.gap(after) == "'" or (self.gap(after) == " " and len(self.keys[after]) > 2)
        return joined and self.keys[after] in _listed("after")

    def is_in_a_name(self, hit: _Hit) -> bool:
        """As in "Paris Hilton" and "Michael Jordan". German writes every noun with a capital."""
        if not self.marked or not self.is_capital(hit.first):
            return False
        before, after = hit.first - 1, hit.last + 1
        if self.gap(hit.first) in (" ", "-") and self.is_capital(before) and not self.is_led(hit):
            word = self.written(before, before)
            opens = self.gap(before).strip() not in ("", ",") or self.lang == "de"
            if not word.isupper() and (not opens or _is_a_name(word, self.lang)):
                return True
        if self.gap(after) in (" ", "-") and self.is_capital(after) and not self.is_followed(hit):
            word = self.written(after, after)
            kind = self.keys[after] in _listed("kinds")
            return not (
                kind or word.isupper() or (self.is_led(hit) and not _is_a_name(word, self.lang))
            )
        return False


class Gazetteer:
    def __init__(self, cache_dir: Path) -> None:
        address = f"{build_index(cache_dir).resolve().as_uri()}?immutable=1"
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        self._place = lru_cache(4096)(self._read_place)

    def find(self, text: str, lang: str | None, doubtful: bool = False) -> list[NamedPlace]:
        """The places in a cleaned text, in order. "Paris, Texas" is one.

        With `doubtful`, also the names that may be no place here: "Nice", "Toronto Raptors".
        """
        words = _Words(text, lang or "en")
        hits = [hit for hit in self._hits(words) if _could_be_one(words, hit)]
        found: list[NamedPlace] = []
        at = 0
        while at < len(hits):
            head = tail = hits[at]
            bearers, at = head.bearers, at + 1
            while at < len(hits) and (inside := self._qualified(words, bearers, tail, hits[at])):
                bearers, tail, at = inside, hits[at], at + 1
            if head.qualifies_only:
                continue
            sure = tail is not head or _is_sure(words, head)
            if sure or doubtful:
                span = words.spans[head.first][0], words.spans[tail.last][1]
                found.append(NamedPlace(text[slice(*span)], span, self._plausible(bearers), sure))
        return _without_namesakes(words.text, found)

    def _hits(self, words: _Words) -> Iterator[_Hit]:
        """The longest name at each word, from left to right. One query reads each further word."""
        longest: dict[int, _Hit] = {}
        open_ends = [(first, "") for first in range(len(words.keys))]
        for length in range(12):
            asked = [
                (first, stem + key, inflected)
                for first, stem in open_ends
                if not length or _JOINS.fullmatch(words.gap(first + length))
                for key, inflected in _forms(words, first, first + length, stem)
            ]
            rows = self._rows({key for _, key, _ in asked})
            open_ends = []
            for first, key, inflected in asked:
                bearers, goes_on = rows.get(key, ({}, False))
                if goes_on:
                    open_ends.append((first, f"{key} "))
                known = longest.get(first)
                if bearers and not (
                    known and known.last == first + length and _beats(known, bearers)
                ):
                    longest[first] = _Hit(first, first + length, bearers, inflected, "~" in key)
            if not open_ends:
                break
        done = -1
        for first in sorted(longest):
            if first > done:
                done = longest[first].last
                yield longest[first]

    def _rows(self, keys: set[str]) -> dict[str, tuple[dict[int, int], bool]]:
        query = "SELECT names.* FROM json_each(?) AS asked JOIN names ON names.key = asked.value"
        rows = self._database.execute(query, [json.dumps(list(keys))])
        return {key: (_bearers(places), goes_on) for key, places, goes_on in rows}

    def _qualified(
        self, words: _Words, bearers: dict[int, int], last: _Hit, then: _Hit
    ) -> dict[int, int]:
        """Those of the bearers that lie in the place named next, or the reverse: "中国武汉"."""
        between = words.keys[last.last + 1 : then.first]
        if len(between) > 1 or not _listed("between").issuperset(set(between) - {"の", "的"}):
            return {}
        if not _COMMA.fullmatch(words.gap(last.last + 1)):
            return {}
        for inner, outer in (bearers, then.bearers), (then.bearers, bearers):
            areas = [each for each in map(self._place, outer) if each.kind != "town"]
            inside = {
                number: people
                for number, people in inner.items()
                if any(holds(area, self._place(number)) for area in areas)
            }
            if inside or words.text[words.spans[then.first][0]].isupper():
                return {} if inner.keys() == outer.keys() and between else inside
        return {}

    def _plausible(self, bearers: dict[int, int]) -> tuple[Known, ...]:
        least = max(bearers.values()) / PLAUSIBLE
        ranked = sorted(bearers, key=lambda number: -bearers[number])
        return tuple(self._place(number) for number in ranked if bearers[number] >= least)

    def _read_place(self, number: int) -> Known:
        (row,) = self._database.execute("SELECT place FROM places WHERE number = ?", [number])
        code, name, kind, within, people, box, parts = json.loads(row[0])
        return Known(code, name, kind, tuple(within), people, tuple(box), tuple(parts))


def _bearers(listed: str) -> dict[int, int]:
    pairs = (each.split(":") for each in listed.split())
    return {int(number): int(people) for number, people in pairs}


def _beats(known: _Hit, bearers: dict[int, int]) -> bool:
    """A name as it is written beats one with a case ending, unless that is far better known."""
    return max(known.bearers.values()) * (1 if known.inflected else 10) >= max(bearers.values())


def _forms(words: _Words, first: int, index: int, stem: str) -> Iterator[tuple[str, bool]]:
    """The keys that a word may stand for, and whether each takes it as inflected."""
    key, written = words.keys[index], words.written(index, index)
    yield key, False
    if written.isupper() and len(key) < 5 and not stem:
        yield key.upper(), False
        if "," in words.gap(index):
            yield f"{key} ~", False
    if not written[0].islower() or not words.marked or stem:
        for ending, base in _endings(words.lang):
            if key.endswith(ending) and len(key) - len(ending) >= (2 if key > "\u1100" else 3):
                yield key.removesuffix(ending) + base, True
    if not stem and (bare := _ARABIC_PREFIX.sub("", key)) != key:
        yield bare, True


def _could_be_one(words: _Words, hit: _Hit) -> bool:
    written = words.written(hit.first, hit.last)
    if written[0].islower() and words.marked and written.islower():
        return (
            words.is_led(hit) and max(hit.bearers.values()) > 500_000 and _excess(words, hit) < -1.5
        )
    return len(written) > (1 if written.isupper() or written[0] > "\u1100" else 2)


def _is_sure(words: _Words, hit: _Hit) -> bool:
    """Whether a name that no region or country follows is a place here."""
    if words.is_in_a_name(hit):
        return False
    written = words.written(hit.first, hit.last)
    people, excess = max(hit.bearers.values()), _excess(words, hit)
    if people < 100_000 and len(hit.bearers) > 3:
        return False  # So common a name has bearers that the index lacks: "Hyde Park".
    cued = words.is_led(hit) or words.is_followed(hit)
    if written.isupper() and len(written) < 5 and people > 1_000_000 and written.isascii():
        return words.marked or excess < -2 or (cued and excess < -1.5)
    if _UNSPACED.match(written):
        return people > (500_000 if len(written) < 3 else 50_000) and excess < -1
    if words.marked and written[0].isupper():
        opens = words.gap(hit.first).strip() not in ("", ",")
        if words.is_led(hit):
            return excess < (0.5 if words.lang != "de" else -0.5)
        return excess < (-1 if opens or words.lang == "de" else -0.7) and (people > 100_000 or cued)
    return excess < (-0.7 if cued else -1.2) and people > (20_000 if cued else 200_000)


def _excess(words: _Words, hit: _Hit) -> float:
    """How much more common the word is than its place's size explains, in powers of ten.

    It is about -2 for most towns, -1.5 for Paris, and above -0.5 for Nice, Reading and Obama.
    """
    written = words.written(hit.first, hit.last)
    parts = [written] if _UNSPACED.match(written) else TOKEN.findall(written)
    common = min(frequency.zipf(part, words.lang) for part in parts) - 1.5 * (len(parts) > 1)
    return max(common, 2) - math.log10(max(*hit.bearers.values(), 1000))


def _is_a_name(word: str, lang: str) -> bool:
    """A name is about as common in other languages as in this one, or it is rare."""
    zipfs = frequency.table([word])[0]
    return frequency.zipf(word, lang) - sorted(zipfs)[-8] < 1 or not zipfs.any()


def _without_namesakes(text: str, found: list[NamedPlace]) -> list[NamedPlace]:
    """In "Hyde Park, London", the first is a part of the second, whatever else has its name."""
    for index, (one, other) in enumerate(pairwise(found)):
        town, area = one.readings[0], other.readings[0]
        if text[one.span[1] : other.span[0]] == ", " and other.sure and town.people < 100_000:
            found[index] = replace(one, readings=(area, *one.readings))
    return found


@cache
def _listed(name: str) -> frozenset[str]:
    return frozenset(map(fold, entries(place_words()[name])))


@cache
def _endings(lang: str) -> list[tuple[str, str]]:
    listed = (place_words()["endings"].get(code, "") for code in _KIN.get(lang, [lang]))
    pairs = (each.partition(">") for rules in listed for each in entries(rules))
    return list(dict.fromkeys((ending, base) for ending, _, base in pairs))
