"""Tells a platform's events apart: a post, a deletion, or something to ignore."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import jmespath
from jmespath.exceptions import JMESPathError

from cutline_models.errors import BadInput, SetupError
from cutline_schemas.post import Post
from cutline_streams.formats import bluesky
from cutline_streams.formats.inputs import read_post
from cutline_streams.formats.mastodon import post_fields as status_fields
from cutline_streams.formats.settings import FormatSettings

Fields = dict[str, Any]


@dataclass(frozen=True)
class Deletion:
    post_id: str


@dataclass(frozen=True)
class AccountDeletion:
    author_id: str


NotAPost = Deletion | AccountDeletion | Literal["ignored"]
"""`ignored` is an event that is not judged, such as a like or a direct message."""
Converter = Callable[[Fields], Fields | NotAPost]

_CONVERTED = {"$format": "cutline"}
_MASTODON_POSTS = ("update", "status.update", "status.created", "status.updated")


def converter(settings: FormatSettings) -> Converter:
    """Reads `--input-format`, and under any format the events that `own_event` has written."""
    if (settings.input_format == "mapping") != bool(settings.field_map):
        raise SetupError("--input-format mapping and --field-map go together")
    known: dict[str, Converter] = {"cutline": _own, "jetstream": jetstream, "mastodon": mastodon}
    convert = _mapping(settings.field_map) if settings.field_map else known[settings.input_format]
    return lambda event: (_own if _CONVERTED.items() <= event.items() else convert)(event)


def own_event(read: Fields | Deletion | AccountDeletion) -> bytes:
    """What a converter gave, as an event in Cutline's own format."""
    if isinstance(read, Deletion):
        read = {"id": read.post_id, "deleted": True}
    elif isinstance(read, AccountDeletion):
        read = {"author_id": read.author_id, "account_deleted": True}
    stated = {name: value for name, value in read.items() if value not in (None, "")}
    return json.dumps({**stated, **_CONVERTED}).encode()


def record_key(read: Fields | Deletion | AccountDeletion) -> str:
    """The records about one post share a key, so they stay in order on one partition."""
    if isinstance(read, Deletion):
        return read.post_id
    return read.author_id if isinstance(read, AccountDeletion) else _identifier(read.get("id"))


def _own(event: Fields) -> Fields | NotAPost:
    if _is_true(event.get("account_deleted")):
        return _account_deletion(event.get("author_id"))
    return Deletion(_identifier(event.get("id"))) if _is_true(event.get("deleted")) else event


def _is_true(value: object) -> bool:
    return str(value).strip().lower() in ("true", "1", "yes")


def _identifier(value: object) -> str:
    return read_post({"id": value}).id


def _account_deletion(author_id: object) -> AccountDeletion:
    author = read_post({"id": "account", "author_id": author_id}).author_id
    if author is None:
        raise BadInput("invalid_post", "author_id: an account's deletion needs it")
    return AccountDeletion(author)


def jetstream(event: Fields, cdn: str = bluesky.CDN) -> Fields | NotAPost:
    """Bluesky's Jetstream. Version 1 has a `commit`; version 2 has the same fields in `payload`."""
    if "payload" in event:
        body = event["payload"]
        is_commit = "operation" in body
    else:
        body = {"did": event["did"], "account": event.get("account"), **(event.get("commit") or {})}
        is_commit = event["kind"] == "commit"
    account = body.get("account") or {}
    # An account that is deactivated, suspended or taken down may come back.
    if account.get("status") == "deleted" and not account.get("active"):
        return _account_deletion(body["did"])
    if not is_commit or body["collection"] != bluesky.POSTS:
        return "ignored"
    if body["operation"] == "delete":
        return Deletion(_identifier(bluesky.post_id(body)))
    return bluesky.post_fields(body, cdn)


def mastodon(event: Fields) -> Fields | NotAPost:
    """A status: bare, from the streaming API, or from a webhook. A boost stands for its status."""
    status = event
    if "event" in event:
        if event["event"] == "delete":
            return Deletion(_identifier(event["payload"]))
        if event["event"] not in _MASTODON_POSTS:
            return "ignored"
        status = event.get("object") or event["payload"]
        status = json.loads(status) if isinstance(status, str) else status
    status = status.get("reblog") or status
    return "ignored" if status.get("visibility") == "direct" else status_fields(status)


def _mapping(field_map: dict[str, str]) -> Converter:
    allowed = [*Post.model_fields, "deleted", "account_deleted", "ignored"]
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
        if _is_set(fields.get("account_deleted")):
            return _account_deletion(fields.get("author_id"))
        if _is_set(fields.get("deleted")):
            return Deletion(_identifier(fields["id"]))
        if _is_set(fields.get("ignored")):
            return "ignored"
        found = fields["images"] or []
        images = found if isinstance(found, list) else [found]
        return {**fields, "images": [{"url": i} if isinstance(i, str) else i for i in images]}

    return convert


def _is_set(value: object) -> bool:
    """A platform may give a flag, the time of the event, or a flag spelled out as text."""
    return bool(value) and str(value).strip().lower() not in ("false", "0", "no")
