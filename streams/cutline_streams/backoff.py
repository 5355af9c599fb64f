"""How long to wait before trying again."""

import random
from collections.abc import Iterator


def delays(longest: float = 10) -> Iterator[float]:
    """Doubling waits, with jitter so that posts that failed together do not return together."""
    delay = 0.25
    while True:
        yield delay * random.uniform(0.5, 1)
        delay = min(2 * delay, longest)
