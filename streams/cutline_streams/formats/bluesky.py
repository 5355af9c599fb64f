"""From a Bluesky post's record to the fields of a post."""

import re
from typing import Any

from cutline_schemas.post import MAX_TEXT, encodable

CDN = "https://cdn.bsky.app"
POSTS = "app.bsky.feed.post"

_LINK = "app.bsky.richtext.facet#link"
_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
_NOT_SHOWN = re.compile(r"^(?:https?://)?(?:www\.)?|(?:\.\.\.|…)$")


def post_id(commit: dict[str, Any]) -> str:
    return f"at://{commit['did']}/{POSTS}/{commit['rkey']}"


def post_fields(commit: dict[str, Any], cdn: str) -> dict[str, Any]:
    did, record = commit["did"], commit["record"]
    embed = record.get("embed") or {}
    if isinstance(embed.get("media"), dict):  # A quote with photos or a link card of its own
        embed = embed["media"]
    items = embed.get("images") or embed.get("items") or []
    card = embed.get("external") or {}
    photos = [(item["image"], item.get("alt")) for item in items if "image" in item]
    if card.get("thumb"):
        photos.append((card["thumb"], None))
    languages = record.get("langs") or [None]
    return {
        "id": post_id(commit),
        "text": _with_whole_links(record.get("text") or "", record.get("facets") or []),
        "images": [
            {"url": f"{cdn}/img/feed_fullsize/plain/{did}/{_cid(blob)}@jpeg", "alt": _cut(alt)}
            for blob, alt in photos
        ],
        "created_at": record.get("createdAt"),
        "lang": languages[0] if len(languages) == 1 else None,
        "author_id": did,
        "url": f"https://bsky.app/profile/{did}/post/{commit['rkey']}",
        "link_title": _cut(card.get("title")),
        "link_url": _cut(card.get("uri")),
        "revision": commit.get("cid"),
    }


def _cid(blob: dict[str, Any]) -> Any:
    return blob["ref"]["$link"] if "ref" in blob else blob["cid"]


def _cut(text: object) -> str | None:
    """Bluesky puts no limit on these fields, and a long one must not keep a post from its check."""
    return text[:MAX_TEXT] or None if isinstance(text, str) else None


def _with_whole_links(text: str, facets: list[Any]) -> str:
    """Give each shortened link its address back, so that it is not read as words.

    A link may cover any words, and those stay: the author has said them.
    """
    raw, done = encodable(text).encode(), 0
    parts: list[str] = []
    for start, end, address in sorted(_links(facets)):
        fits = done <= start < end <= start + len(address.encode()) + len("www....")
        if fits and _is_short_for(raw[start:end].decode(errors="replace"), address):
            joined = raw[end : end + 4].decode(errors="ignore")[:1].isalnum()
            parts += raw[done:start].decode(errors="ignore"), address + " " * joined
            done = end
    whole = "".join(parts) + raw[done:].decode(errors="ignore")
    return whole if len(whole) <= MAX_TEXT else text


def _links(facets: list[Any]) -> list[tuple[int, int, str]]:
    """Each link's range in the text's UTF-8, and its address."""
    return [
        (facet["index"]["byteStart"], facet["index"]["byteEnd"], encodable(feature["uri"]))
        for facet in facets
        for feature in facet["features"]
        if feature.get("$type") == _LINK and _ADDRESS.fullmatch(feature["uri"])
    ]


def _is_short_for(shown: str, address: str) -> bool:
    shown, address = (_NOT_SHOWN.sub("", each.lower()) for each in (shown, address))
    return "." in shown and address.startswith(shown)
