"""Ranges of a text."""

from cutline_schemas.verdict import Span


def overlaps(span: Span, *others: Span) -> bool:
    """Whether the span shares a character with any of the others.

    >>> overlaps((0, 3), (5, 9), (2, 4)), overlaps((0, 3), (3, 4))
    (True, False)
    """
    return any(start < span[1] and span[0] < end for start, end in others)
