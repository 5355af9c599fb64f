"""From a Mastodon status to the fields of a post."""

import mimetypes
import re
from html.parser import HTMLParser
from typing import Any

_STRUCK_OUT = ("del", "s", "strike")
_PARAGRAPHS = ("p", "blockquote", "pre", "div", "h1", "h2", "h3", "h4", "h5", "h6")
_BREAKS = {"br": "\n", "li": "\n", **dict.fromkeys(_PARAGRAPHS, "\n\n")}
_BLANK_LINES = re.compile(r"\n{3,}")
# What a server adds to a quote, for apps that cannot show one.
_QUOTE_LINK = re.compile(r"\b(?:RE|QT): ?\[?(?:https?://|[\w-]+(?:\.[\w-]+)+/)\S+")
_SHORTCODE = re.compile(r":(\w+):")


def post_fields(status: dict[str, Any]) -> dict[str, Any]:
    emojis = {emoji["shortcode"] for emoji in status.get("emojis") or []}

    def without_emojis(text: str) -> str:
        return _SHORTCODE.sub(lambda code: "" if code[1] in emojis else code[0], text)

    media = status.get("media_attachments") or []
    images = [
        {"url": url, "alt": item.get("description") or None}
        for item in media
        if (url := _photo_url(item))
    ]
    card = {} if media else status.get("card") or {}  # Mastodon shows a card only without media.
    if card.get("image"):
        images.append({"url": card["image"]})
    return {
        "id": status["id"],
        "text": without_emojis(_PlainText.of(status["content"] or "")),
        "images": images,
        "created_at": status.get("created_at"),
        "lang": status.get("language"),
        "author_id": (status.get("account") or {}).get("id"),
        "url": status.get("url") or status.get("uri"),
        "public": status.get("visibility") == "public" and not status.get("local_only"),
        "content_warning": without_emojis(status.get("spoiler_text") or "").strip(),
        "link_title": card.get("title"),
        "link_url": card.get("url"),
    }


def _photo_url(item: dict[str, Any]) -> Any:
    if item["type"] == "image":
        # A photo that the server is still processing has only its preview.
        return item.get("url") or item.get("remote_url") or item.get("preview_url")
    if item["type"] != "unknown":
        return None
    # The server has not fetched this file. It may be a photo, unless its name says otherwise.
    url = item.get("remote_url") or item.get("url") or ""
    kind, _ = mimetypes.guess_type(url.partition("?")[0])
    is_other = kind and kind.startswith(("video/", "audio/", "application/pdf", "image/svg"))
    return None if is_other else url


class _PlainText(HTMLParser):
    """The words that a status states, without those that it strikes out."""

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[str] = []
        self._struck = 0

    @classmethod
    def of(cls, html: str) -> str:
        parser = cls()
        parser.feed(html)
        parser.close()
        return _BLANK_LINES.sub("\n\n", _QUOTE_LINK.sub("", "".join(parser._parts))).strip()

    def handle_starttag(self, tag: str, attributes: list[tuple[str, str | None]]) -> None:
        self._struck += tag in _STRUCK_OUT
        is_quote = "quote-inline" in (dict(attributes).get("class") or "")
        self._parts.append(_BREAKS.get(tag, "\n" if is_quote else ""))

    def handle_endtag(self, tag: str) -> None:
        if tag in _STRUCK_OUT:
            self._struck = max(0, self._struck - 1)
        elif tag in _PARAGRAPHS:
            self._parts.append("\n\n")

    def handle_data(self, data: str) -> None:
        if not self._struck:
            self._parts.append(data)
