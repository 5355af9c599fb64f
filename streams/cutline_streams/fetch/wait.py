"""What a post remembers between its tries at a photo."""

from dataclasses import dataclass, field
from time import monotonic


@dataclass(slots=True)
class Wait:
    """The fetcher fills it in when a photo cannot be had yet. Times are from `monotonic`."""

    since: float = field(default_factory=monotonic)
    due: float = 0
    """The earliest time for the next try."""
    photo: int | None = None
    """The index of the photo that held the post up. The next try begins with it."""
    host: str = ""
    failure: str | None = None
    """Why that photo's latest request failed. None if it has had no request."""


class Postponed(Exception):
    """A photo cannot be had yet. The caller tries the post again later, with the same `Wait`."""
