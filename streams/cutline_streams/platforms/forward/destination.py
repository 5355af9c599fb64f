"""What the forwarder needs of a service that takes alerts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar
from urllib.parse import quote

from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Verdict
from cutline_streams.platforms.service import Service
from cutline_streams.platforms.settings import ForwardSettings

Receipt = dict[str, Any]
"""What a destination needs in order to retract an alert later. It holds none of a post's words."""

_CAUSES = {
    "moderator": "a moderator overturned it",
    "evidence": "newer evidence overturned it",
    "overturned": "it was overturned",
    "edited": "the post was edited",
    "deleted": "the post was deleted",
}


@dataclass(frozen=True)
class Notice:
    """One message: alerts of one case, or retractions of one case."""

    id: str
    """The same for each attempt, also after a restart."""
    case_id: str
    alerts: list[Verdict]
    retractions: list[tuple[Retraction, Receipt]]
    earlier: int
    """How many alerts of the case went out before."""
    is_retry: bool
    """The service may have taken an earlier attempt."""


class Destination(ABC):
    name: ClassVar[str]
    most: ClassVar[int]
    """Alerts or retractions in one notice."""
    may_be_own: ClassVar[bool] = False
    """Whether it can be the platform's own system, which may see posts that are not public."""

    def __init__(self, service: Service, settings: ForwardSettings) -> None:
        self.service = service
        self._desk_url = settings.desk_url

    def fold(self, alert: Verdict) -> str | None:
        """Alerts with the same value can share a notice. None if the service cannot take it."""
        return alert.case_id

    @abstractmethod
    async def report(self, notice: Notice) -> dict[str, Receipt]:
        """Gives a receipt for each alert whose post the service still has, or raises."""

    @abstractmethod
    async def retract(self, notice: Notice) -> None:
        """Returns once the service has accepted the retractions, or raises."""

    def case_url(self, notice: Notice) -> str | None:
        return self._desk_url and f"{self._desk_url.rstrip('/')}/#{quote(notice.case_id)}"

    def comment(self, notice: Notice, closing: str) -> str:
        """For a moderation queue, in the 1,000 characters that Mastodon allows."""
        opening = f"Cutline: {headline(notice)}."
        closing = "\n".join(filter(None, [self.case_url(notice), closing]))
        why = notice.alerts[0].explanation if notice.alerts else ""
        why = clip(why, 996 - len(opening) - len(closing))
        return "\n\n".join(filter(None, [opening, why, closing]))


def headline(notice: Notice) -> str:
    """Has none of a user's words."""
    if notice.retractions:
        count = len(notice.retractions)
        what = "an alert no longer stands" if count == 1 else f"{count:,} alerts no longer stand"
        causes = {each.overturned_by or each.cause for each, _ in notice.retractions}
        return f"{what}: {'; '.join(_CAUSES[cause] for cause in sorted(causes))}"
    count = len(notice.alerts)
    if notice.earlier:
        more = "1 more post" if count == 1 else f"{count:,} more posts"
        return f"{more} with a photo that may be out of context, {notice.earlier + count:,} in all"
    return "a photo may be out of context" + (f" in {count:,} posts" if count > 1 else "")


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: max(0, length - 1)] + "…"
