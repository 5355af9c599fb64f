"""Fact-checks: schema.org's ClaimReview and MediaReview, and the claims of Google's API.

A false claim becomes a known lie. The only true caption in a fact-check is a MediaReview's
description of the photo's original context.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from cutline_models.memory.uses import Provenance, digest
from cutline_streams.sources import values
from cutline_streams.sources.names import host_of
from cutline_streams.sources.ratings import read_rating
from cutline_streams.sources.stories import Base, Item, Skip, Story

Node = dict[str, Any]

_OUT_OF_CONTEXT = ("decontextualized", "missingcontext")
_ALTERED = ("transformed", "edited", "staged")
_APPEARANCES = ("appearance", "firstAppearance", "mediaItemAppearance", "associatedMedia")
_PHOTO_FILE = re.compile(r"(?i)\.(jpe?g|png|webp|gif|avif)($|[?#])")


def types(node: Node) -> set[str]:
    """`ClaimReview` may also be written as `schema:ClaimReview`, or as a URL."""
    return {re.split("[/:]", str(name))[-1] for name in values.listed(node.get("@type"))}


def is_review(node: Node) -> bool:
    named = types(node) & {"ClaimReview", "MediaReview"}
    return bool(named) or "claimReviewed" in node or "claimReview" in node


def read_reviews(node: Node, base: Base) -> Iterator[Story]:
    """One story for each review, under its page's address. `merged` joins those of one page."""
    if "claimReview" in node:
        for review in values.listed(node["claimReview"]):
            yield _story(_from_google(node, review), base)
        return
    associated = values.listed(node.get("associatedClaimReview"))
    claims = [claim for claim in associated if isinstance(claim, dict) and "claimReviewed" in claim]
    if claims and not node.get("url"):
        node = {**node, "url": claims[0].get("url")}
    story = _story(node, base, has_claim=bool(claims))
    yield story
    for claim in claims:
        whole = {**node, "@type": "ClaimReview", **claim, "url": story.page}
        whole["itemReviewed"] = [node.get("itemReviewed"), claim.get("itemReviewed")]
        yield _story(whole, base)


def merged(reviews: list[Story]) -> Story:
    """A page's reviews as one story. Of two on the same claim, the later counts."""
    items = {item.id: item for review in reviews for item in review.items}
    logos = frozenset().union(*(review.logos for review in reviews))
    return replace(reviews[-1].with_items(items[name] for name in sorted(items)), logos=logos)


def addresses(value: object) -> list[object]:
    """Of an `image` or a `logo`, which may be a URL, an ImageObject or a list of either."""
    return [
        each.get("contentUrl") or each.get("url") if isinstance(each, dict) else each
        for each in values.listed(value)
    ]


def _from_google(claim: Node, review: Node) -> Node:
    publisher = review.get("publisher") or {}
    return {
        "claimReviewed": claim.get("text"),
        "url": review.get("url"),
        "datePublished": review.get("reviewDate"),
        "author": {"name": publisher.get("name") or publisher.get("site")},
        "reviewRating": {"alternateName": review.get("textualRating")},
    }


def _story(review: Node, base: Base, has_claim: bool = False) -> Story:
    url = base.link(review.get("url"))
    credited = _nodes(review.get("publisher")) + _nodes(review.get("author"))
    names = [_text(each.get("name")) for each in credited if "Person" not in types(each)]
    template = Item(
        "",
        images=base.images(*_photos(review.get("itemReviewed")))[:3],
        seen_at=values.moment(review.get("datePublished")),
        provenance=Provenance(next(filter(None, names), host_of(url)), url),
        stand_ins=base.images(*addresses(review.get("image")))[:1],
    )
    is_media = "MediaReview" in types(review)
    items = _media(review, template, base, has_claim) if is_media else [_claim(review, template)]
    key = url or digest([item.text for item in items], template.provenance.publisher)
    marks = [each.get(name) for each in credited for name in ("logo", "image")]
    marks += [each.get("image") for each in _nodes(review.get("reviewRating"))]
    return Story(
        key,
        tuple(replace(item, id=f"{key}#{digest(item.text)[:8]}") for item in items),
        "review",
        values.moment(review.get("dateModified")),
        url,
        frozenset(filter(None, (base.link(each) for mark in marks for each in addresses(mark)))),
    )


def _claim(review: Node, template: Item) -> Item:
    rating: Any = next(iter(values.listed(review.get("reviewRating"))), {})
    rating = rating if isinstance(rating, dict) else {"name": rating}
    words = _text(rating.get("alternateName")) or _text(rating.get("name"))
    scale = [rating.get(name) for name in ("ratingValue", "worstRating", "bestRating")]
    if not words and any(map(str.isalpha, _text(scale[0]))):
        words = _text(scale[0])
    skips: dict[str, Skip] = {"true": "not_a_lie", "unclear": "unclear_rating"}
    claim = _text(review.get("claimReviewed"))
    skip = skips.get(read_rating(words, *scale)) if claim else "no_caption"
    return replace(template, text=claim, origin="upheld", skip=skip)


def _media(review: Node, template: Item, base: Base, has_claim: bool) -> list[Item]:
    """The original context of a doctored photo describes another photo, so it is left out."""
    category = re.sub("[^a-z]", "", str(review.get("mediaAuthenticityCategory")).lower())
    altered = any(name in category for name in _ALTERED)
    if not altered and not any(name in category for name in _OUT_OF_CONTEXT):
        harmless = "original" in category or "satire" in category
        return [replace(template, skip="not_a_lie" if harmless else "unclear_rating")]
    items = []
    if not altered and (context := _text(review.get("originalMediaContextDescription"))):
        original = base.images(*_photos(review.get("originalMediaLink")))[:1]
        items.append(replace(template, text=context, images=template.images + original))
    for reviewed in [] if has_claim else _nodes(review.get("itemReviewed")):
        for claim in _nodes(reviewed.get("interpretedAsClaim")):
            if text := _text(claim.get("description") or claim.get("text")):
                items.append(replace(template, text=text, origin="upheld"))
    return items if items or has_claim else [replace(template, skip="no_caption")]


def _photos(value: object) -> Iterator[object]:
    """An appearance is usually a post's page, so only one that is called a photo counts."""
    for each in values.listed(value):
        node = each if isinstance(each, dict) else {"url": each}
        (address,) = addresses(node)
        is_photo = any(name.startswith("ImageObject") for name in types(node))
        if is_photo or _PHOTO_FILE.search(str(address)):
            yield address
        if not types(node) & {"Person", "Organization"}:
            yield from addresses(node.get("image"))
        for name in _APPEARANCES:
            yield from _photos(node.get(name))


def _nodes(value: object) -> list[Node]:
    return [each for each in values.listed(value) if isinstance(each, dict)]


def _text(value: object) -> str:
    first = next(iter(values.listed(value)), "")
    return values.plain(first.get("@value") if isinstance(first, dict) else first)
