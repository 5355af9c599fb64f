"""Finds the places that a passage names, so that Paris agrees with France and not with Texas."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import regex

from cutline_models.words.geography import NamedPlace, Relation, closest, holds, relate
from cutline_models.words.place_cues import Hit, Words
from cutline_models.words.place_index import build_index
from cutline_models.words.place_names import Place, entries, place_words

__all__ = ["Gazetteer", "NamedPlace", "Relation", "closest", "relate"]

PLAUSIBLE = 30
"""A name may mean any place that has at least a thirtieth of the people of its largest bearer."""

_LONGEST_NAME = 12
_INSIDE_A_NAME = regex.compile(r"[ '・·-]?|\. ?| - ")
_BEFORE_A_QUALIFIER = regex.compile(r"\.? ?[,(،、/] ?| | - |")

Bearers = dict[int, int]


class Gazetteer:
    def __init__(self, cache_dir: Path) -> None:
        address = f"{build_index(cache_dir).resolve().as_uri()}?immutable=1"
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        self._place = lru_cache(4096)(self._read_place)

    def find(self, text: str, lang: str | None, doubtful: bool = False) -> list[NamedPlace]:
        """The places in a cleaned text, in order. "Paris, Texas" is one.

        With `doubtful`, also the names that may be no place here: "Nice", "Toronto Raptors".
        """
        words = Words(text, lang or "en")
        hits = [hit for hit in self._hits(words) if words.could_be_place(hit)]
        found: list[NamedPlace] = []
        at = 0
        while at < len(hits):
            head = tail = hits[at]
            bearers, at = head.bearers, at + 1
            if head.qualifies_only:
                continue
            while at < len(hits) and (inside := self._qualified(words, bearers, tail, hits[at])):
                bearers, tail, at = inside, hits[at], at + 1
            span = words.spans[head.first][0], words.spans[tail.last][1]
            sure = tail is not head or words.is_place(head)
            found.append(NamedPlace(text[slice(*span)], span, self._plausible(bearers), sure))
        return [each for each in _with_parts(text, found) if each.sure or doubtful]

    def _hits(self, words: Words) -> Iterator[Hit]:
        """The longest name at each word, from left to right. One query reads each further word."""
        longest: dict[int, Hit] = {}
        open_ends = [(first, "") for first in range(len(words.keys))]
        for length in range(_LONGEST_NAME):
            asked = [
                (first, *form)
                for first, stem in open_ends
                if not length or _INSIDE_A_NAME.fullmatch(words.gap(first + length))
                for form in words.forms(first, first + length, stem)
            ]
            rows = self._rows({key for _, key, _ in asked})
            open_ends = []
            for first, key, inflected in (each for each in asked if each[1] in rows):
                bearers, goes_on = rows[key]
                if goes_on:
                    open_ends.append((first, f"{key} "))
                if bearers:
                    hit = Hit(first, first + length, bearers, inflected, "~" in key)
                    longest[first] = max(longest.get(first, hit), hit, key=_rank)
            if not open_ends:
                break
        done = -1
        for first in sorted(longest):
            if first > done:
                done = longest[first].last
                yield longest[first]

    def _rows(self, keys: set[str]) -> dict[str, tuple[Bearers, bool]]:
        query = "SELECT names.* FROM json_each(?) AS asked JOIN names ON names.key = asked.value"
        rows = self._database.execute(query, [json.dumps(list(keys))])
        return {key: (dict(json.loads(places)), goes_on) for key, places, goes_on in rows}

    def _qualified(self, words: Words, bearers: Bearers, last: Hit, then: Hit) -> Bearers:
        """Those of the bearers that lie in the place named next, or the reverse: "中国武汉"."""
        between = words.keys[last.last + 1 : then.first]
        if between and " ".join(between) not in entries(place_words()["between"]):
            return {}
        if not _BEFORE_A_QUALIFIER.fullmatch(words.gap(last.last + 1)):
            return {}
        first = self._inside(bearers, then.bearers)
        if first or words.written(then.first, then.last)[0].isupper():
            return first
        return self._inside(then.bearers, bearers) if words.is_place(last) else {}

    def _inside(self, inner: Bearers, outer: Bearers) -> Bearers:
        areas = [each for each in map(self._place, outer) if each.kind != "town"]
        places = {number: self._place(number) for number in inner}
        if any(each.kind == "country" for each in places.values()):
            # "Lebanon, US and France" is a list, but "Lebanon, Ohio" and "Georgia, US" are not.
            towns_too = all(area.kind == "region" for area in areas)
            places = {n: each for n, each in places.items() if towns_too or each.kind != "town"}
        return {n: inner[n] for n, each in places.items() if any(holds(a, each) for a in areas)}

    def _plausible(self, bearers: Bearers) -> tuple[Place, ...]:
        least = max(bearers.values()) / PLAUSIBLE
        ranked = sorted(bearers, key=lambda number: -bearers[number])
        return tuple(self._place(number) for number in ranked if bearers[number] >= least)

    def _read_place(self, number: int) -> Place:
        (row,) = self._database.execute("SELECT place FROM places WHERE number = ?", [number])
        code, name, kind, within, people, box, parts = json.loads(row[0])
        return Place(code, name, kind, tuple(within), people, tuple(box), tuple(parts))


def _rank(hit: Hit) -> tuple[int, int]:
    """A name as it is written beats one with a case ending, unless that is far better known."""
    return hit.last, hit.people * (1 if hit.inflected else 10)


def _with_parts(text: str, found: list[NamedPlace]) -> list[NamedPlace]:
    """In "Hyde Park, London", the first is a part of the second, whatever else has its name."""
    for index, (one, other) in enumerate(pairwise(found)):
        listed = text[one.span[1] : other.span[0]] == ", " and other.sure
        if listed and one.readings[0].people < 100_000:
            found[index] = replace(one, readings=(*one.readings, other.readings[0]))
    return found
