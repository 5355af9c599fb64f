"""A Mastodon server's public stream, with its timeline to fill the gaps."""

import json
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

import jmespath
from yarl import URL

from cutline_streams.formats.platforms import Fields, NotAPost, mastodon
from cutline_streams.platforms.follow.stream import Batch, Event
from cutline_streams.platforms.service import Refused, Service, required
from cutline_streams.platforms.settings import FollowSettings

_PAGE = 40


class MastodonStream:
    """The cursor is the highest status id. An id is a time in milliseconds, and 16 bits more."""

    ticks = 1000 << 16
    overlap = 30 * ticks

    def __init__(self, service: Service, settings: FollowSettings) -> None:
        url, token = required(settings, "Following Mastodon", "mastodon_url", "mastodon_token")
        self._service = service
        self._url = URL(url)
        self._headers = {"Authorization": f"Bearer {token}"}
        timeline = settings.mastodon_timeline
        self._stream = "public" if timeline == "public" else f"public:{timeline}"
        self._filter: dict[str, str] = {} if timeline == "public" else {timeline: "true"}
        self.name = f"mastodon/{self._url.host}/{timeline}"

    async def read(self, cursor: int | None) -> AsyncGenerator[Batch]:
        # The stream has no cursor. It opens first, so it has all that the timeline does not.
        async with self._service.socket(await self._streaming_url(), self._headers) as frames:
            newest = max((each.position for each in await self._page(limit=1)), default=0)
            if cursor is None:
                cursor = newest
                yield Batch([], cursor)
            else:
                after = max(0, cursor - self.overlap)
                while page := await self._page(limit=_PAGE, min_id=after):
                    if page[-1].position <= after:
                        raise Refused("the timeline does not take min_id")
                    after = page[-1].position
                    cursor = max(cursor, after)
                    yield Batch(page, cursor)
                    if after >= newest:
                        break
            async for batch in frames.batches():
                events = [_streamed(frame) for frame in batch]
                cursor = max([cursor, *(event.position for event in events)])
                yield Batch(events, cursor)

    def convert(self, event: Fields) -> Fields | NotAPost:
        return mastodon(event)

    async def _streaming_url(self) -> URL:
        """A large server streams from a host of its own."""
        instance = await self._service.request("GET", self._url / "api/v2/instance")
        if instance.may_pass:
            instance.accepted()
        named = jmespath.search("configuration.urls.streaming", instance.body)
        return URL(named or self._url).joinpath("api/v1/streaming").with_query(stream=self._stream)

    async def _page(self, **query: int) -> list[Event]:
        """Oldest first."""
        url = (self._url / "api/v1/timelines/public").with_query(query).extend_query(self._filter)
        statuses = (await self._service.request("GET", url, headers=self._headers)).accepted(list)
        events = [_created(json.dumps(status).encode(), status) for status in statuses]
        return sorted(events, key=lambda event: event.position)


def _streamed(frame: bytes) -> Event:
    with suppress(ValueError, LookupError, TypeError):
        event = json.loads(frame)
        if "error" in event:
            raise Refused(f"the stream says: {str(event['error'])[:200]}")
        if event["event"] == "update":
            return _created(frame, json.loads(event["payload"]))
    return Event(frame)


def _created(frame: bytes, status: Any) -> Event:
    if not str(status["id"]).isdecimal():
        raise Refused("its status ids are not numbers, as Mastodon's are")
    return Event(frame, int(status["id"]), str(status["id"]))
