"""Which answers are shown: those of a grade that was measured to be usually right.

A grade is an answer, the sort of claim, and a band of confidence. One claim's answer is weak by
itself, so the bands also ask whether it goes the way of the caption as a whole.
"""

from collections.abc import Iterable, Mapping, Sequence

from cutline_models.claims.claim import Claim
from cutline_models.pixels.ranker.ranker import Weighing

USUALLY_RIGHT = 0.75
MIN_TRIALS = 10

_CERTAIN, _SURE, _LIKELY = 2.5, 1.25, 0.6
"""A claim's own log-odds of yes, or of no."""
_FITS, _MISFITS, _FAR_OFF = -0.25, 0.75, 2.5
"""The post's log-odds."""

_UNMEASURED = frozenset(
    f"{answer}, {sort}, {band}"
    for answer in ("yes", "no")
    for sort in ("thing", "person")
    for band in ("sure", "first")
)


def trusted(record: Mapping[str, tuple[int, int]]) -> frozenset[str]:
    """From how often each was right, of how many. A ranker from 0.1.0 has no such record."""
    if not record:
        return _UNMEASURED
    return frozenset(
        grade
        for grade, (right, trials) in record.items()
        if trials >= MIN_TRIALS and right >= USUALLY_RIGHT * trials
    )


def measure(trials: Iterable[tuple[dict[int, str], bool]]) -> dict[str, tuple[int, int]]:
    """From posts' grades, and whether each post is false. A yes is right if the post is honest."""
    record: dict[str, tuple[int, int]] = {}
    for graded, false in trials:
        for grade in graded.values():
            right, count = record.get(grade, (0, 0))
            record[grade] = right + (grade.startswith("no") == false), count + 1
    return dict(sorted(record.items()))


def grades(claims: Sequence[Claim], weighing: Weighing) -> dict[int, str]:
    """By the claim's index. A claim with no grade is never answered.

    A photo that fits a date or a named place fits any other like it, so neither is answered.
    """
    supports = {
        index: answer.support
        for index, answer in weighing.claims.items()
        if not claims[index].names & {"time", "place"}
    }
    side = (weighing.log_odds < _FITS) - (weighing.log_odds > _MISFITS)
    stated = [index for index in supports if not claims[index].negated]
    # A photo confirms who and what far better than what they do, which is where a lie often is.
    # And an honest photo often shows nothing of a company or an event that its caption names.
    simple = [index for index in stated if len(claims[index].terms) == 1]
    leading = simple if side > 0 else [i for i in stated if "name" not in claims[i].names]
    first = max(leading, key=lambda index: side * supports[index], default=None)
    graded = {}
    for index, support in supports.items():
        claim = claims[index]
        agreement = abs(support) if claim.negated else side * support
        clear = side >= 0 or claim.negated or weighing.log_odds > _FAR_OFF
        if (clear and agreement > _SURE) or abs(support) > _CERTAIN:
            band = "sure"
        elif index == first and agreement > 0:
            band = "first"
        elif index in stated and side < 0 and clear and agreement > _LIKELY:
            band = "likely"
        else:
            continue
        sort = "name" if "name" in claim.names else "person" if claim.names else "thing"
        graded[index] = f"{'yes' if (support > 0) != claim.negated else 'no'}, {sort}, {band}"
    return graded
