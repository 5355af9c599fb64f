"""Documents in the formats of the memory's sources, and stand-ins for the look-up services."""

import json
import struct
from functools import cache
from urllib.parse import parse_qsl, urlsplit

import numpy as np
from PIL import Image, ImageDraw

from tests.support.photos import saved


@cache
def scene(number, xmp=b""):
    """A JPEG that is a copy of no other number's."""
    noise = np.random.default_rng(number).integers(0, 256, (18, 24, 3), np.uint8)
    image = Image.fromarray(noise).resize((320, 240), Image.Resampling.BICUBIC)
    return saved(image, "JPEG", xmp=xmp)


def logo():
    image = Image.new("RGB", (320, 240), "white")
    ImageDraw.Draw(image).rectangle((40, 60, 280, 180), "navy")
    return saved(image, "JPEG")


def xmp(caption, **photoshop):
    attributes = " ".join(f'photoshop:{name}="{value}"' for name, value in photoshop.items())
    return f"""<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
    <x:xmpmeta xmlns:x="adobe:ns:meta/">
    <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
    <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"
      xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" {attributes}>
    <dc:description><rdf:Alt><rdf:li xml:lang="de">Eine Übersetzung</rdf:li>
    <rdf:li xml:lang="x-default">{caption}</rdf:li></rdf:Alt></dc:description>
    </rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>""".encode()


def with_iim(jpeg, datasets):
    records = b"".join(
        struct.pack(">BBBH", 0x1C, 2, number, len(value)) + value
        for number, value in datasets.items()
    )
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(records)) + records
    block += b"\0" * (len(records) % 2)
    return jpeg[:2] + b"\xff\xed" + struct.pack(">H", len(block) + 2) + block + jpeg[2:]


def rss(*items, head=""):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
    <rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/"
      xmlns:atom="http://www.w3.org/2005/Atom"
      xmlns:content="http://purl.org/rss/1.0/modules/content/">
    <channel><title>Harbour Wire</title>{head}{"".join(items)}</channel></rss>""".encode()


def item(name, photo, caption=None, more="", title="A headline of the day"):
    described = f"<media:description>{caption}</media:description>" if caption else ""
    return f"""<item><guid isPermaLink="false">urn:wire:{name}</guid><title>{title}</title>
    <pubDate>Tue, 05 Mar 2019 10:00:00 GMT</pubDate>{more}
    <media:content url="{photo}" medium="image">{described}</media:content></item>"""


def ninjs(name, photo, caption, **fields):
    return {
        "uri": f"urn:wire:{name}",
        "type": "picture",
        "versionCreated": "2019-03-05T10:00:00Z",
        "descriptions": [{"role": "caption", "value": caption}],
        "renditions": [{"name": "main", "href": photo, "contentType": "image/jpeg"}],
        **fields,
    }


def claim_review(url, claim, rating="False", **fields):
    return {
        "@context": "https://schema.org",
        "@type": "ClaimReview",
        "url": url,
        "datePublished": "2019-03-06",
        "author": {"@type": "Organization", "name": "Second Look"},
        "claimReviewed": claim,
        "reviewRating": {"@type": "Rating", "alternateName": rating},
        **fields,
    }


def media_review(url, photo, context, category="DecontextualizedContent", **fields):
    return {
        "@context": "https://schema.org",
        "@type": "MediaReview",
        "url": url,
        "datePublished": "2019-03-06",
        "mediaAuthenticityCategory": category,
        "originalMediaContextDescription": context,
        "itemReviewed": {"@type": "ImageObject", "contentUrl": photo},
        **fields,
    }


def data_feed(*reviews):
    elements = [{"@type": "DataFeedItem", "item": review and [review]} for review in reviews]
    return encoded({"@type": "DataFeed", "dataFeedElement": elements})


def page(preview=None, *data, body=""):
    head = f'<meta property="og:image" content="{preview}">' if preview else ""
    head += "".join(f'<script type="application/ld+json">{json.dumps(d)}</script>' for d in data)
    return f"<!DOCTYPE html><html><head>{head}</head><body>{body}</body></html>".encode()


def encoded(value):
    return json.dumps(value).encode()


def tagged(body):
    """A route that answers a conditional request."""

    def answer(request):
        tag = f'"{hash(body)}"'
        request.answer(304 if request.headers["If-None-Match"] == tag else body, ETag=tag)

    return answer


def query(request):
    return dict(parse_qsl(urlsplit(request.path).query))


def fact_check_api(host, key, claims):
    """`claims` has (text, rating, review's URL) by photo address. Each is a page of its own."""

    def answer(request):
        if request.headers["x-goog-api-key"] != key:
            return request.answer(403)
        found, at = (
            claims.get(query(request)["imageUri"], []),
            int(query(request).get("pageToken", 0)),
        )
        reply = {"nextPageToken": str(at + 1)} if at + 1 < len(found) else {}
        for text, rating, url in found[at : at + 1]:
            review = {"publisher": {"name": "Second Look"}, "url": url, "textualRating": rating}
            reply["results"] = [{"claim": {"text": text, "claimReview": [review]}}]
        return request.answer(encoded(reply))

    host.routes["/v1alpha1/claims:imageSearch"] = answer


def tineye_api(host, key, matches):
    """`matches` has TinEye's matches by photo address. A wrong key gets status 200 too."""

    def answer(request):
        asked = query(request)
        assert (asked["sort"], asked["order"]) == ("crawl_date", "asc")
        found = matches.get(asked["image_url"], [])[int(asked["offset"]) :][: int(asked["limit"])]
        code = 200 if request.headers["x-api-key"] == key else 401
        request.answer(
            encoded({"code": code, "results": {"matches": found} if code == 200 else []})
        )

    host.routes["/rest/search/"] = answer
