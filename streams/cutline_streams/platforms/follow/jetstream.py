"""Bluesky's Jetstream, in both of its versions."""

import json
import time
from collections.abc import AsyncGenerator

import structlog
from yarl import URL

from cutline_schemas.times import parse_time
from cutline_streams.formats.bluesky import POSTS
from cutline_streams.formats.platforms import Fields, NotAPost, jetstream
from cutline_streams.platforms.follow.stream import Batch, Event
from cutline_streams.platforms.service import Service, required
from cutline_streams.platforms.settings import FollowSettings

log = structlog.get_logger()

_GAP_SECONDS = 600
_OURS_TO_SET = ("cursor", "compress", "zstdDictionary", "requireHello")


class Jetstream:
    """The cursor is a time, which every instance and both versions take."""

    name = "jetstream"
    ticks = 1_000_000
    overlap = 5 * ticks

    def __init__(self, service: Service, settings: FollowSettings) -> None:
        self._service = service
        self._cdn = settings.bluesky_cdn.rstrip("/")
        url = URL(*required(settings, "Following Jetstream", "jetstream_url"))
        if url.path == "/":
            url = url.with_path("/subscribe", keep_query=True)
        wanted = "collections" if url.path.endswith("subscribeEvents") else "wantedCollections"
        self._url = url.update_query({wanted: POSTS}).without_query_params(*_OURS_TO_SET)

    async def read(self, cursor: int | None) -> AsyncGenerator[Batch]:
        url = self._url.update_query(cursor=cursor - self.overlap) if cursor else self._url
        async with self._service.socket(url) as frames:
            # Our clock stands in for the cursor until the first event brings the server's.
            start, newest = cursor or time.time_ns() // 1000, 0
            yield Batch([], start)
            async for batch in frames.batches():
                events = [event for frame in batch if (event := _event(frame))]
                times = [event.position for event in events if event.position]
                if cursor and times and not newest:
                    self._report_gap(times[0] - cursor)
                newest = max([newest, *times])
                yield Batch(events, max(newest, cursor or 0) if newest else start)

    def convert(self, event: Fields) -> Fields | NotAPost:
        return jetstream(event, self._cdn)

    def _report_gap(self, gap: int) -> None:
        """Version 1 does not say when a cursor is older than what it keeps."""
        if (seconds := gap // self.ticks) > _GAP_SECONDS:
            log.warning("Jetstream had nothing for a time after the cursor", seconds=seconds)


def _event(frame: bytes) -> Event | None:
    try:
        event = json.loads(frame)
        body = event.get("payload", event)
        if "did" not in body and (name := body.get("error") or body.get("name")):
            log.error("Jetstream sent a notice", notice=name, message=body.get("message"))
            return None
        position = body.get("time_us") or round(parse_time(body["time"]).timestamp() * 1e6)
        commit = body.get("commit") or body
        parts = [body["did"], *(commit.get(name) for name in ("rkey", "operation", "rev", "cid"))]
        return Event(frame, int(position), str([position, *parts]))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return Event(frame)  # It becomes a dead letter, unless it can be read without a time.
