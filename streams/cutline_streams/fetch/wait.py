"""What a post remembers between its tries at a photo."""

from dataclasses import dataclass, field
from time import monotonic


@dataclass(frozen=True, slots=True)
class Wait:
    """A post's wait for one of its photos. Times are from `monotonic`."""

    since: float = field(default_factory=monotonic)
    due: float = 0
    """The earliest time for the next try."""
    photo: int | None = None
    """The index of the photo that held the post up. The next try begins with it."""
    host: str = ""
    failure: str | None = None
    """Why that photo's latest request failed. None if it has had no request."""
    strikes: int = 0
    """How many of its requests failed although the host had served others since the last."""
    served: int = 0
    """The host's count of answers at its latest failure."""


class Postponed(Exception):
    """A photo cannot be had yet. The caller tries the post again later, with this `wait`."""

    def __init__(self, wait: Wait) -> None:
        super().__init__(wait)
        self.wait = wait
