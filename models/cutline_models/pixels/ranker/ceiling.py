"""How high the pixels' score can go, given how likely the post is to be a report in earnest.

Most photos that do not fit their captions are no lies. They stand under an advert, a quote or a
joke, or they are an outlet's logo. However poor the fit, such a post stays below the threshold.
"""

from collections.abc import Sequence

from cutline_models.claims.claim import Passage

LOWEST = 0.2
"""Above zero, so that a photo which does not fit is never called consistent."""


def ceiling(passages: Sequence[Passage], graphic: float) -> float:
    """In log-odds. `graphic` is the log-odds that the picture is a logo, a chart, a map or text.

    >>> report, joke = (Passage("", (0, 0), 4, earnest) for earnest in (4, -2))
    >>> ceiling([report], -5), ceiling([joke], -5), ceiling([report], 3.5)
    (7.2, 0.2, 1.0)
    """
    words = max(min(0.2 + 1.75 * each.report, 1.6 + 1.5 * each.earnest) for each in passages)
    return max(LOWEST, min(words, 4.5 - graphic))
