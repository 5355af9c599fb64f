"""RSS, Atom and Media RSS.

A headline often stands over a stock or file photo, so only the photo's own caption describes it.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

import html_text
from lxml import etree

from cutline_models.memory.uses import Provenance, digest
from cutline_streams.sources import values
from cutline_streams.sources.names import host_of, is_web, without_credentials
from cutline_streams.sources.pages import (
    MOST_PHOTOS,
    Captioned,
    figures,
    is_wordy,
    pictured,
    repeats,
)
from cutline_streams.sources.stories import Base, Item, NextPage, Story, Unreadable, isolated

_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_NOT_PHOTOS = ("video", "audio", "application/pdf", "document", "text", "executable")


@dataclass(frozen=True)
class _Feed:
    base: Base
    publisher: str | None
    site: str
    logos: set[str]
    is_photo_feed: bool


def is_feed(root: Any) -> bool:
    return root is not None and _name(root) in ("rss", "feed", "RDF")


def read_feed(
    root: Any, base: Base, is_photo_feed: bool
) -> Iterator[Story | NextPage | Unreadable]:
    """In a photo feed, an item's own text describes its photo."""
    channel = next(_children(root, "channel"), root)
    site = base.link(_link(channel))
    marks = [_text(channel, "logo"), _text(channel, "icon")]
    marks += [_text(image, "url") for image in _children(channel, "image")]
    logos = {url for url in map(base.link, marks) if url}
    publisher = values.plain(_text(channel, "title")) or host_of(site or base.url)
    feed = _Feed(base, publisher, site or publisher or "", logos, is_photo_feed)
    for element in root.iter("{*}item", "{*}entry", "{*}deleted-entry"):
        yield from isolated(f"line {element.sourceline}", partial(_read_item, element, feed))
    if following := base.link(_link(channel, "next") or _link(channel, "prev-archive")):
        yield NextPage(following)


def _read_item(element: Any, feed: _Feed) -> Iterator[Story]:
    if _name(element) == "deleted-entry":
        yield Story(_key(element.attrib["ref"], feed), updated=values.moment(element.get("when")))
        return
    base = _base(element, feed.base)
    headline, guid = values.plain(_text(element, "title")), _text(element, "guid", "id")
    is_permalink = any(each.get("isPermaLink") != "false" for each in _children(element, "guid"))
    url = base.link(_link(element) or (guid if is_permalink and is_web(guid) else None))
    photos = _photos(element, base, headline)
    photos = [photo for photo in photos if photo[0][0].url not in feed.logos][:MOST_PHOTOS]
    key = _key(guid or url or digest(headline, [photo[0][0].url for photo in photos]), feed)
    updated = values.moment(_text(element, "updated"))
    if any(each.get("state") in ("deleted", "blocked") for each in _media(element, "status")):
        yield Story(key, updated=updated)
        return
    published = values.moment(_text(element, "pubDate", "published", "date")) or updated
    summary = values.plain(_text(element, "description", "summary", "content"))
    is_the_photo = any(images[0].url == url for images, _ in photos)
    own_words = summary if headline in summary else ". ".join(filter(None, [headline, summary]))
    captioned = [(images, caption) for images, caption in photos if caption]
    if not captioned and photos and own_words and (feed.is_photo_feed or is_the_photo):
        captioned = [(photos[0][0], own_words)]
    stated = Provenance(feed.publisher, url and without_credentials(url))
    items = [
        Item(part_id(key, number), caption, images, "archive", published, stated)
        for number, (images, caption) in enumerate(captioned)
    ]
    lead = Item(key, headline, photos[0][0] if photos else (), "post", published, stated)
    if not captioned:
        dated = (text for text in (summary, headline) if _is_dated_as_a_caption(text, published))
        lead = replace(lead, summary=next(dated, ""))
    yield Story(key, tuple(items or [lead]), "article", updated, None if is_the_photo else url)


def part_id(key: str, number: int) -> str:
    return f"{key}#{number + 1}" if number else key


def _key(guid: str, feed: _Feed) -> str:
    """A bare number is unique only on its own site."""
    guid = guid.strip()
    return without_credentials(guid) if ":" in guid else f"{feed.site}#{guid}"


def _photos(element: Any, base: Base, headline: str) -> list[Captioned]:
    """Each photo once, with its caption or an empty one, and the best source of photos first."""
    found: list[Captioned] = []
    for holder in [*_media(element, "group"), element]:
        contents = sorted(filter(_is_photo, _media(holder, "content")), key=_narrowness)
        # A group holds sizes of one photo. So do an item's contents that share one caption.
        sizes: dict[str, list[object]] = {}
        for content in contents:
            caption = _caption([content, holder, element], headline)
            sizes.setdefault(caption, []).append(content.get("url"))
        found += [(base.images(*urls)[:2], caption) for caption, urls in sizes.items()]
    if not found:
        enclosed = [
            each.get("url") or each.get("href")
            for each in _children(element, "enclosure", "link")
            if (_name(each) == "enclosure" or each.get("rel") == "enclosure") and _is_photo(each)
        ]
        has_video = any(True for name in ("content", "group") for _ in _media(element, name))
        thumbnails = sorted(_media(element, "thumbnail"), key=_narrowness)
        images = base.images(*enclosed, *(each.get("url") for each in thumbnails))[:1]
        found.append((images, "" if has_video else _caption([element], headline)))
    markup = _text(element, "encoded", "content", "description", "summary")
    if "<img" in markup.lower():
        tree = html_text.parse_html(markup)
        found += figures(list(tree.iter("figure")), base)
        for tag in tree.iter("img"):
            found.append((pictured(tag, base), _if_caption(tag.get("alt"), headline)))
    unique: dict[object, Captioned] = {}
    for images, caption in found:
        if images and not unique.get(images[0], ((), ""))[1]:
            unique[images[0]] = images, caption
    return list(unique.values())


def _caption(holders: list[Any], headline: str) -> str:
    """Media RSS lets a photo inherit its description from its group or its item."""
    for holder in holders:
        credits = {values.plain(_inner(each)) for each in _media(holder, "credit")}
        for description in _media(holder, "description"):
            if (text := values.plain(_inner(description))) and text not in credits:
                return text
    titles = (_inner(title) for holder in holders for title in _media(holder, "title"))
    return _if_caption(next(titles, ""), headline)


def _if_caption(markup: object, headline: str) -> str:
    """A title or an alt text is often just a file name or the headline."""
    text = values.plain(markup)
    return text if is_wordy(text) and not repeats(text, headline) else ""


def _is_dated_as_a_caption(text: str, published: float | None) -> bool:
    """Captions give a past day or month with its year. Headlines and teasers say "on Monday"."""
    if not re.search(r"\d{4}", text):
        return False
    from cutline_models.words.dates import find_dates
    from cutline_models.words.language import detect

    today = (datetime.fromtimestamp(published, UTC) if published else datetime.now(UTC)).date()
    return any(
        (last - first).days <= 31 and first <= today
        for stated in find_dates(text, detect(text), today)
        if not (stated.relative or stated.yearless)
        for first, last in stated.readings
    )


def _is_photo(element: Any) -> bool:
    kinds = (element.get(name, "").lower() for name in ("medium", "type"))
    return not any(kind.startswith(_NOT_PHOTOS) for kind in kinds)


def _narrowness(element: Any) -> int:
    width = element.get("width", "")
    return -int(width) if width.isdecimal() else 0


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]


def _is_media(element: Any) -> bool:
    """Feeds misspell the namespace, or leave it undeclared."""
    tag = str(element.tag)
    return "search.yahoo.com/mrss" in tag or "media-rss" in tag or tag.startswith("media:")


def _children(parent: Any, *names: str) -> Iterator[Any]:
    """In the order of the names."""
    return (
        each for name in names for each in parent if _name(each) == name and not _is_media(each)
    )


def _media(parent: Any, name: str) -> Iterator[Any]:
    return (each for each in parent if _name(each) == name and _is_media(each))


def _text(parent: Any, *names: str) -> str:
    return next(filter(None, map(_inner, _children(parent, *names))), "")


def _inner(element: Any) -> str:
    """An element's content as HTML, whether it is escaped, inline, or Atom's plain text."""
    text = element.text or ""
    if element.get("type") == "text":
        text = html.escape(text)
    return (text + "".join(etree.tostring(each, encoding=str) for each in element)).strip()


def _link(parent: Any, relation: str = "alternate") -> str:
    links = (each for each in _children(parent, "link") if each.get("rel", "alternate") == relation)
    return next(filter(None, (each.get("href") or _inner(each) for each in links)), "")


def _base(element: Any, base: Base) -> Base:
    for each in reversed([element, *element.iterancestors()]):
        if url := base.link(each.get(_XML_BASE)):
            base = Base(url)
    return base
