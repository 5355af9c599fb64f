"""One passage of a post beside one earlier use: the network's reading, and the exact facts."""

import math
import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

from cutline_models.judge.accounts import Account
from cutline_models.judge.reading import Reader, Reading, Relation
from cutline_models.words.dates import StatedDate, days_apart
from cutline_models.words.places import NamedPlace, closest
from cutline_schemas.verdict import Span

GRACE = timedelta(14)
"""For so long after a photo was taken, a post may still call it today's."""
_SUSPECT = 0.2


def logit(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))


@dataclass(frozen=True)
class Comparison:
    post: Account
    earlier: Account
    reading: Reading

    def chance(self, *relations: Relation) -> float:
        return sum(self.reading.chances[each] for each in relations)

    @cached_property
    def _places(self) -> dict[NamedPlace, str]:
        """Beside countries alone, a country is no province of the same name: Niger, Nigeria."""
        theirs, relations = self.earlier.places, dict[NamedPlace, str]()
        countries = all(each.readings[0].kind == "country" for each in theirs if each.sure)
        for place in self.post.places:
            plain = countries and place.readings[0].kind == "country"
            meant = replace(place, readings=place.readings[:1]) if plain else place
            relations[place] = closest(meant, theirs)
        return relations

    @property
    def far_places(self) -> list[NamedPlace]:
        """The post's places that lie apart from all of the earlier use's."""
        return [place for place, relation in self._places.items() if relation == "apart"]

    @property
    def adds_a_place(self) -> bool:
        return any(relation in ("apart", "unknown") for relation in self._places.values())

    @property
    def agrees_on_a_place(self) -> bool:
        return any(relation not in ("apart", "unknown") for relation in self._places.values())

    def is_borne_out(self, span: Span) -> bool:
        """Whether these words name a place that fits every place of the earlier use."""
        theirs = [each for each in self.earlier.places if each.sure]
        named = (
            each for each in self.post.places if each.span[0] <= span[0] < span[1] <= each.span[1]
        )
        return bool(theirs) and any(
            all(closest(place, [each]) not in ("apart", "unknown") for each in theirs)
            for place in named
        )

    def turned(self, reader: Reader) -> "Comparison":
        """With the earlier caption read as the post."""
        (reading,) = reader([(self.post.text, self.earlier.text)])
        return Comparison(self.earlier, self.post, reading)

    def rival_place(self, reader: Reader) -> NamedPlace:
        """The caption's place that the post contradicts most: not the "Falcon" of a name."""
        reading = self.turned(reader).reading
        sure = (each for each in self.earlier.places if each.sure)
        return max(sure, key=lambda place: reading.falsity(place.span))

    def conflict_signs(self) -> list[float]:
        """What the calibration weighs. A far place counts as far as the network suspects it."""
        far = [] if self.agrees_on_a_place else self.far_places
        moved = max((self.reading.falsity(place.span) for place in far), default=0)
        return [logit(self.chance(Relation.CONFLICTS)), moved]

    def repeat_signs(self) -> list[float]:
        stated = [each for each in self.post.dates if not each.relative]
        redated = bool(stated) and all(map(self.rules_out, stated))
        return [logit(self.chance(Relation.REPEATS)), bool(self.far_places) or redated]

    def upheld_signs(self, reader: Reader) -> list[float]:
        """An honest post tells most of a lie's story too, so the lie has to repeat it in turn."""
        second = self.turned(reader) if self.chance(Relation.REPEATS) > _SUSPECT else self
        return [*self.repeat_signs(), logit(second.chance(Relation.REPEATS))]

    def dating_signs(self, stated: StatedDate) -> list[float]:
        """That these words say when the photo was taken, in a post that speaks of the photo."""
        aside = self.chance(Relation.CORRECTS, Relation.SILENT)
        return [logit(self.dating(stated) * (1 - aside))]

    def dating(self, stated: StatedDate) -> float:
        chances = [token.dating for token in self.reading.within(stated.span)]
        return sum(chances) / max(len(chances), 1)

    def shares(self, stated: StatedDate) -> bool:
        """Whether the earlier use states that date too."""
        gaps = (days_apart(stated, each) for each in self.earlier.dates)
        return any(gap is not None and gap <= GRACE.days for gap in gaps)

    def rules_out(self, stated: StatedDate) -> bool:
        """A caption's "on Friday" is often the day of the news, so it rules out nothing."""
        fixed = any(not each.relative for each in self.earlier.dates)
        return fixed and bool(stated.readings) and not self.shares(stated)


def is_after(stated: StatedDate, day: date) -> bool:
    """Whether the date is too late for a photo that existed on that day."""
    late = (first - day > GRACE for first, _ in stated.readings)
    return bool(stated.readings) and not stated.yearless and all(late)


def has_begun(stated: StatedDate, posted: date | None) -> bool:
    """A date still to come is a plan, and dates no photo."""
    return any(not posted or (first - posted).days <= 1 for first, _ in stated.readings)


def is_a_plan(words: str, posted: date | None) -> bool:
    """Words about a year still to come say nothing of a photo.

    >>> [is_a_plan(each, date(2026, 5, 1)) for each in ("gone by 2030", "in 2019", "2050 people")]
    [True, False, False]
    """
    year = re.search(r"\b20[0-9]{2}$", words)
    return bool(year and posted and int(year[0]) > posted.year)
