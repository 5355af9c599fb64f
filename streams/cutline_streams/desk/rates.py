"""How often moderators overturn a case, in all and for each kind of case."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from cutline_streams.desk.cases import Case
from cutline_streams.desk.names import facet_name

MOST_ROWS = 12
_TITLES = {
    "basis": "Basis",
    "source": "Source",
    "language": "Language",
    "words": "Where the words are",
}


@dataclass(frozen=True)
class Rate:
    name: str
    upheld: int
    overturned: int

    @property
    def decided(self) -> int:
        return self.upheld + self.overturned

    @property
    def share(self) -> float:
        return self.overturned / (self.decided or 1)


def overall(decided: Collection[Case]) -> Rate:
    upheld = sum(case.state == "upheld" for case in decided)
    return Rate("All", upheld, len(decided) - upheld)


def tables(decided: Collection[Case]) -> dict[str, list[Rate]]:
    """Each case counts once, however many reposts it has."""
    counts: dict[str, dict[str, Counter[str]]] = {name: defaultdict(Counter) for name in _TITLES}
    for (facets, state), count in Counter((case.facets, case.state) for case in decided).items():
        for name, table in counts.items():
            table[facet_name(name, getattr(facets, name))][state] += count
    return {_TITLES[name]: _rows(table) for name, table in counts.items()}


def reasons(decided: Collection[Case], state: str) -> list[tuple[str, int]]:
    """The commonest, without the note that may follow a colon."""
    given = (case.history[-1].review.reason for case in decided if case.state == state)
    counts = Counter((reason or "No reason given").partition(":")[0] for reason in given)
    return counts.most_common(MOST_ROWS)


def _rows(table: dict[str, Counter[str]]) -> list[Rate]:
    rows = [Rate(name, count["upheld"], count["overturned"]) for name, count in table.items()]
    rows.sort(key=lambda row: (-row.decided, row.name))
    if rest := rows[MOST_ROWS:]:
        totals = sum(row.upheld for row in rest), sum(row.overturned for row in rest)
        rows[MOST_ROWS:] = [Rate(f"{len(rest):,} more", *totals)]
    return rows
