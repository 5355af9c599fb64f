"""What a web page says in its markup: its fact-checks, its captions and its preview image."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import html_text

from cutline_schemas.post import Image
from cutline_streams.sources import values
from cutline_streams.sources.reviews import Node, addresses, is_review, merged, read_reviews
from cutline_streams.sources.stories import Base, Story, isolated

MOST_PHOTOS = 20

Captioned = tuple[tuple[Image, ...], str]

# A figure in a link, a list of links or a margin is a teaser, and its caption is a headline.
_OWN_FIGURE = "figure[not(ancestor::a or ancestor::aside or ancestor::nav or ancestor::footer)]"


@dataclass(frozen=True)
class Page:
    review: Story | None = None
    """All of its fact-checks."""
    previews: tuple[Image, ...] = ()
    """The image that a link to it shows, unless that is a logo that the page names."""
    has_logo: bool = False
    captioned: list[Captioned] = field(default_factory=list)


def read_page(text: str, base: Base) -> Page:
    tree = html_text.parse_html(text)
    meta: dict[str, str] = {}
    for tag in tree.iter("meta"):
        meta.setdefault((tag.get("property") or tag.get("name") or "").lower(), tag.get("content"))
    nodes = [node for data in _structured(tree, text) for node in _walk(data)]
    address = base.url or base.link(meta.get("og:url"))
    reviews = [
        story
        for node in filter(is_review, nodes)
        for story in isolated("", lambda: read_reviews({"url": address, **node}, base))  # noqa: B023
        if isinstance(story, Story)
    ]
    review = merged(reviews) if reviews else None
    marks = [each for node in nodes for each in addresses(node.get("logo"))]
    marks += tree.xpath("//link[contains(@rel, 'icon')]/@href")
    logos = {*filter(None, map(base.link, marks)), *(review.logos if review else ())}
    shown = base.images(meta.get("og:image"), meta.get("twitter:image"))[:1]
    previews = tuple(image for image in shown if image.url not in logos)
    captioned = [
        (images, caption)
        for node in nodes
        if (caption := values.plain(node.get("caption")))
        and (images := base.images(*addresses(node)))
        and images[0].url not in logos
        and is_wordy(caption)
    ]
    captioned = captioned[:1] or figures(tree.xpath(f"(//article)[1]//{_OWN_FIGURE}"), base)
    if not captioned and previews and is_wordy(alt := values.plain(meta.get("og:image:alt"))):
        captioned = [(previews, alt)]
    headline = values.plain(meta.get("og:title"))
    captioned = [each for each in captioned if not repeats(each[1], headline)]
    return Page(review, previews, shown != previews, captioned[:MOST_PHOTOS])


def figures(elements: list[Any], base: Base) -> list[Captioned]:
    """Each figure that has one photo and a caption."""
    found = []
    for figure in elements:
        photos = {pictured(tag, base) for tag in figure.iter("img")} - {()}
        caption = figure.find(".//figcaption")
        if len(photos) == 1 and caption is not None:
            found.append((photos.pop(), values.line(html_text.extract_text(caption))))
    return [each for each in found if is_wordy(each[1])]


def pictured(tag: Any, base: Base) -> tuple[Image, ...]:
    """An `img`'s photo. One that is drawn small is an icon or a tracking pixel."""
    if any(
        tag.get(side, "").isdecimal() and int(tag.get(side)) < 50 for side in ("width", "height")
    ):
        return ()
    return base.images(tag.get("data-src"), tag.get("src"))[:1]


def is_wordy(text: str) -> bool:
    """Longer than a credit or a file name. Chinese, Japanese and Thai have no spaces to count."""
    return len(text.split()) >= 4 or sum(letter >= "\u0e00" for letter in text) >= 8


def repeats(text: str, headline: str) -> bool:
    """Publishing systems fill an empty caption with the headline."""
    first, second = text.casefold(), headline.casefold()
    return bool(headline) and (
        first in second or (second in first and len(first) < len(second) + 30)
    )


def _structured(tree: Any, text: str) -> Iterator[object]:
    """JSON-LD and microdata. One broken script costs no other."""
    for script in tree.xpath("//script[contains(@type, 'ld+json')]/text()"):
        with suppress(ValueError, RecursionError):
            yield json.JSONDecoder(strict=False).raw_decode(script.strip())[0]
    if tree.xpath("//*[contains(@itemtype, 'ClaimReview') or contains(@itemtype, 'MediaReview')]"):
        import extruct

        with suppress(ValueError):
            yield extruct.extract(text.encode(), syntaxes=["microdata"], uniform=True)


def _walk(data: object) -> Iterator[Node]:
    """Every object, in the order of the document. A review inside another is that one's to read."""
    waiting = [(data, False)]
    while waiting:
        value, in_review = waiting.pop()
        if isinstance(value, dict):
            if not (in_review and is_review(value)):
                yield value
            waiting += [(each, in_review or is_review(value)) for each in reversed(value.values())]
        elif isinstance(value, list):
            waiting += [(each, in_review) for each in reversed(value)]
