"""From a platform's own event to the fields of a post."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from html.parser import HTMLParser
from typing import Any, Literal

import jmespath
from jmespath.exceptions import JMESPathError

from cutline_models.errors import SetupError
from cutline_schemas.post import Post
from cutline_streams.formats.inputs import read_post
from cutline_streams.formats.settings import FormatSettings

Fields = dict[str, Any]


@dataclass(frozen=True)
class Deletion:
    post_id: str


@dataclass(frozen=True)
class AccountDeletion:
    author_id: str


NotAPost = Deletion | Literal["ignored"]
"""`ignored` is an event of another kind on the same stream, such as a like."""
Converter = Callable[[Fields], Fields | NotAPost]

_MASTODON_POSTS = ("update", "status.update", "status.created", "status.updated")


def converter(settings: FormatSettings) -> Converter:
    if (settings.input_format == "mapping") != bool(settings.field_map):
        raise SetupError("--input-format mapping and --field-map go together")
    if settings.field_map:
        return _mapping(settings.field_map)
    known: dict[str, Converter] = {"jetstream": jetstream, "mastodon": mastodon}
    return known.get(settings.input_format, _own)


def _own(event: Fields) -> Fields | NotAPost:
    deleted = event.get("deleted")
    return _deletion(event.get("id")) if str(deleted).lower() in ("true", "1", "yes") else event


def _deletion(post_id: object) -> Deletion:
    return Deletion(read_post({"id": post_id}).id)


def jetstream(event: Fields) -> Fields | NotAPost:
    """Bluesky's Jetstream. Version 1 has a `commit`; version 2 has the same fields in `payload`."""
    if "payload" in event:
        commit = event["payload"]
        is_commit = "operation" in commit
    else:
        commit = {"did": event["did"], **(event.get("commit") or {})}
        is_commit = event["kind"] == "commit"
    if not is_commit or commit["collection"] != "app.bsky.feed.post":
        return "ignored"
    did, key = commit["did"], commit["rkey"]
    uri = f"at://{did}/app.bsky.feed.post/{key}"
    if commit["operation"] == "delete":
        return _deletion(uri)
    record = commit["record"]
    embed = record.get("embed") or {}
    if isinstance(embed.get("media"), dict):  # A quote with photos of its own
        embed = embed["media"]
    blobs = [
        item["image"] for item in embed.get("images") or embed.get("items") or [] if "image" in item
    ]
    cids = [blob["ref"]["$link"] if "ref" in blob else blob["cid"] for blob in blobs]
    languages = record.get("langs") or [None]
    return {
        "id": uri,
        "text": record.get("text"),
        "images": [
            {"url": f"https://cdn.bsky.app/img/feed_fullsize/plain/{did}/{cid}@jpeg"}
            for cid in cids
        ],
        "created_at": record.get("createdAt"),
        "lang": languages[0] if len(languages) == 1 else None,
        "author_id": did,
        "url": f"https://bsky.app/profile/{did}/post/{key}",
    }


def mastodon(event: Fields) -> Fields | NotAPost:
    """A status: bare, from the streaming API, or from a webhook. A boost stands for its status."""
    status = event
    if "event" in event:
        if event["event"] not in _MASTODON_POSTS:
            return _deletion(event["payload"]) if event["event"] == "delete" else "ignored"
        status = event.get("object") or event["payload"]
        status = json.loads(status) if isinstance(status, str) else status
    status = status.get("reblog") or status
    text = _PlainText.of(status["content"] or "")
    for emoji in status.get("emojis") or []:
        text = text.replace(f":{emoji['shortcode']}:", "")
    photos = [item for item in status.get("media_attachments") or [] if item["type"] == "image"]
    return {
        "id": status["id"],
        "text": text,
        # A photo that the server is still processing has only its preview.
        "images": [
            {"url": p.get("url") or p.get("remote_url") or p.get("preview_url")} for p in photos
        ],
        "created_at": status.get("created_at"),
        "lang": status.get("language"),
        "author_id": (status.get("account") or {}).get("id"),
        "url": status.get("url") or status.get("uri"),
        "public": status.get("visibility") == "public",
    }


class _PlainText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._parts: list[str] = []

    @classmethod
    def of(cls, html: str) -> str:
        parser = cls()
        parser.feed(html)
        parser.close()
        return "".join(parser._parts).strip()

    def handle_starttag(self, tag: str, _: object) -> None:
        self._parts.append({"br": "\n", "li": "\n", "p": "\n\n", "blockquote": "\n\n"}.get(tag, ""))

    def handle_data(self, data: str) -> None:
        self._parts.append(data)


def _mapping(field_map: dict[str, str]) -> Converter:
    allowed = [*Post.model_fields, "deleted"]
    if set(field_map) - set(allowed) or not {"id", "text", "images"} <= set(field_map):
        raise SetupError(
            f"--field-map needs id, text and images, and takes only {', '.join(allowed)}"
        )
    try:
        paths = {name: jmespath.compile(path) for name, path in field_map.items()}
    except JMESPathError as error:
        raise SetupError(f"--field-map has an expression that is not JMESPath: {error}") from None

    def convert(event: Fields) -> Fields | NotAPost:
        fields = {name: path.search(event) for name, path in paths.items()}
        if fields.get("deleted"):
            return _deletion(fields["id"])
        found = fields["images"] or []
        images = found if isinstance(found, list) else [found]
        return {**fields, "images": [{"url": i} if isinstance(i, str) else i for i in images]}

    return convert
