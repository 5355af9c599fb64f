"""The parts of a photo that evidence can point to."""

from cutline_schemas.verdict import Region


def _windows(side: float, count: int) -> list[Region]:
    starts = [round(step * (1 - side) / (count - 1), 3) for step in range(count)]
    return [(x, y, round(x + side, 3), round(y + side, 3)) for y in starts for x in starts]


REGIONS: list[Region] = [(0, 0, 1, 1), *_windows(0.5, 3), *_windows(0.333, 5)]
"""The whole photo first, then overlapping windows. A photo has one embedding for each."""
