"""How two named places relate. They are apart only if every plausible reading is."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from cutline_models.words.place_names import Place, entries, place_words
from cutline_schemas.verdict import Span

Relation = Literal["same", "within", "holds", "near", "unknown", "apart"]
"""From the closest to the farthest."""

NEAR_KM = 60
"""Between two towns. Captions often name the nearest city for a village or a suburb."""
EDGE_KM = 20
"""From a town to the edge of a region."""


@dataclass(frozen=True)
class NamedPlace:
    words: str
    span: Span
    readings: tuple[Place, ...]
    """The places that it may plausibly mean, the likeliest first."""
    sure: bool = True
    """False if the words may be no place at all."""

    @property
    def name(self) -> str:
        """In English, or as its own country writes it in Latin letters."""
        first = self.readings[0]
        towns = (each for each in self.readings if each.kind == "town" and holds(first, each))
        return (next(towns, first) if first.kind == "region" else first).name


def relate(one: NamedPlace, other: NamedPlace) -> Relation:
    """Of `one` to `other`: Pisa is `within` Tuscany."""
    relations = (_relate(ours, theirs) for ours in one.readings for theirs in other.readings)
    return min(relations, key=get_args(Relation).index)


def closest(one: NamedPlace, others: Iterable[NamedPlace]) -> Relation:
    """Of a place to a caption's places. One that may be no place can agree, but not conflict."""
    known: list[Relation] = []
    for other in others:
        relation = relate(one, other)
        doubtful = [each for each in (one, other) if not each.sure]
        # "Death Valley" is not in Alabama just because a town there is called Valley.
        obscure = any(each.readings[0].people < 200_000 for each in doubtful)
        if not doubtful or relation == "same" or (relation != "apart" and not obscure):
            known.append(relation)
    return min(known, key=get_args(Relation).index, default="unknown")


def holds(outer: Place, inner: Place) -> bool:
    return outer.code in inner.within or not {inner.code, *inner.within}.isdisjoint(outer.parts)


def _relate(one: Place, other: Place) -> Relation:
    if one.code == other.code:
        return "same"
    if holds(other, one):
        return "within"
    if holds(one, other):
        return "holds"
    if _is_shared(one, other) or _is_shared(other, one):
        return "near"
    if "area" in (one.kind, other.kind):
        area, place = (one, other) if one.kind == "area" else (other, one)
        touches = any(part.startswith(f"{place.code}.") for part in area.parts)
        return "holds" if touches else "unknown" if place.kind == "area" else "apart"
    if one.box and other.box and "town" in (one.kind, other.kind):
        return (
            "near"
            if _km(one, other) < (NEAR_KM if one.kind == other.kind else EDGE_KM)
            else "apart"
        )
    return "apart"


def _is_shared(place: Place, country: Place) -> bool:
    shared = place_words()["shared"]
    if country.code == "PS" and "IL" in (place.code, *place.within):
        return True
    return any(
        country.code in entries(shared.get(code, "")) for code in (place.code, *place.within)
    )


def _km(one: Place, other: Place) -> float:
    (south, west, north, east), (other_south, other_west, other_north, other_east) = (
        one.box,
        other.box,
    )
    up = max(south - other_north, other_south - north, 0)
    across = max(west - other_east, other_west - east, 0) * math.cos(math.radians(south))
    return 111 * math.hypot(up, across)
