"""The outside services at which a photo can be looked up, and what their answers say of it."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pydantic import SecretStr
from yarl import URL

from cutline_models.errors import Unavailable
from cutline_models.memory.uses import Provenance
from cutline_streams.fetch.download import Web
from cutline_streams.fields import MEGABYTE
from cutline_streams.sources import values
from cutline_streams.sources.names import host_of
from cutline_streams.sources.reviews import read_reviews
from cutline_streams.sources.settings import LookupSettings
from cutline_streams.sources.source import is_fact_checker
from cutline_streams.sources.stories import Base, Item, Story, isolated

MOST_PAGES = 3
MOST_CLAIMS = 20
PAGE_SIZE = 50
LEAST_OVERLAP = 50
"""The percentage of the photo that a match must share, or else its date is that of a detail."""


@dataclass(frozen=True)
class Service:
    name: str
    """Also the source of what it answers."""
    ask: Callable[[str], Awaitable[list[Item]]]
    """Takes a photo's address."""


def services(settings: LookupSettings, web: Web) -> list[Service]:
    """Those that have a key."""
    found = []
    if key := settings.fact_check_key:
        url = URL(settings.fact_check_url) / "v1alpha1/claims:imageSearch"
        google = _Api(web, url, "x-goog-api-key", key)
        sites = settings.fact_checkers
        found.append(Service("google-fact-check", lambda photo: _claims(google, photo, sites)))
    if key := settings.tineye_key:
        tineye = _Api(web, URL(settings.tineye_url) / "rest/search/", "x-api-key", key)
        found.append(Service("tineye", lambda photo: _first_seen(tineye, photo)))
    return found


@dataclass(frozen=True)
class _Api:
    web: Web
    url: URL
    header: str
    key: SecretStr

    async def get(self, **query: str | int) -> dict[str, Any]:
        async with self.web.request(
            self.url.with_query(query),
            max_bytes=20 * MEGABYTE,
            seconds=60,
            headers={self.header: self.key.get_secret_value().strip()},
            trusted=True,
        ) as response:
            response.raise_for_status()
            body = await response.read()
        try:
            return dict(json.loads(body))
        except (ValueError, TypeError):
            raise Unavailable("the answer is not a JSON object") from None


async def _claims(google: _Api, photo: str, sites: list[str]) -> list[Item]:
    """The false claims that known fact-checkers have found with this photo."""
    items: dict[str, Item] = {}
    page: dict[str, str] = {}
    for _ in range(MOST_PAGES):
        answer = await google.get(imageUri=photo, pageSize=PAGE_SIZE, **page)
        for result in values.listed(answer.get("results")):
            for story in isolated("", lambda: read_reviews(result["claim"], Base())):  # noqa: B023
                if isinstance(story, Story) and is_fact_checker(story.page, sites):
                    items |= {item.id: item for item in story.items if not item.skip}
        if not answer.get("nextPageToken"):
            break
        page = {"pageToken": str(answer["nextPageToken"])}
    return list(items.values())[:MOST_CLAIMS]


async def _first_seen(tineye: _Api, photo: str) -> list[Item]:
    """The earliest page on which TinEye found the photo. It knows no captions."""
    for offset in range(0, MOST_PAGES * PAGE_SIZE, PAGE_SIZE):
        answer = await tineye.get(
            image_url=photo, sort="crawl_date", order="asc", offset=offset, limit=PAGE_SIZE
        )
        if answer.get("code") != 200:
            raise Unavailable(f"the answer has the code {str(answer.get('code'))[:10]}")
        matches = values.listed((answer.get("results") or {}).get("matches"))
        dated = [
            (day, link)
            for match in matches
            if float(match.get("query_match_percent") or 100) >= LEAST_OVERLAP
            for link in values.listed(match.get("backlinks"))
            if (day := values.moment(link.get("crawl_date")))
        ]
        if dated:
            day, link = min(dated, key=lambda each: each[0])
            url, photo_url = Base().link(link.get("backlink")), Base().link(link.get("url"))
            stated = Provenance(host_of(url) or "TinEye", url, photo_url)
            return [Item(url or "tineye", origin="post", seen_at=day, provenance=stated)]
        if len(matches) < PAGE_SIZE:
            break
    return []
