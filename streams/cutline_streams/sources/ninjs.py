"""IPTC's ninjs, versions 1 to 3, in which news agencies deliver photos and stories."""

from collections.abc import Iterator
from typing import Any

from cutline_models.memory.uses import Provenance
from cutline_streams.sources import values
from cutline_streams.sources.names import host_of, without_credentials
from cutline_streams.sources.stories import Base, Item, Story

Fields = dict[str, Any]

_MARKS = {"renditions", "associations", "pubstatus", "versioncreated", "headline", "headlines"}
_WITHDRAWN = ("canceled", "cancelled", "withheld")
_CAPTION_ROLES = ("caption", "main", "text", "", "description", "html", "xhtml", "long", "short")
ENOUGH_PIXELS = 800
"""The smallest rendition that is this wide is fetched: originals are large, and may be billed."""


def is_ninjs(record: Fields) -> bool:
    return "uri" in record and any(name.lower() in _MARKS for name in record)


def read_ninjs(record: Fields, base: Base) -> Iterator[Story]:
    """A picture's id is its own `uri`, so cancelling it also takes it out of any story."""
    fields = _lowered(record)
    key, updated = _uri(fields), values.moment(fields.get("versioncreated"))
    if _is_withdrawn(fields):
        yield Story(key, updated=updated)
        return
    items: dict[str, Item] = {}
    for part in _parts(fields):
        if _is_withdrawn(part) and part.get("uri"):
            yield Story(_uri(part), updated=values.moment(part.get("versioncreated")))
        elif not _is_withdrawn(part) and (item := _picture(part, fields, base, len(items))):
            items[item.id] = item
    yield Story(key, tuple(items.values()) or (Item(key, skip="no_photo"),), updated=updated)


def _lowered(record: Fields) -> Fields:
    """Version 3 has version 2's names in camel case."""
    return {name.lower(): value for name, value in record.items()}


def _keyword(value: object) -> str:
    return values.line(value).lower()


def _objects(value: object) -> list[Fields]:
    """Version 1 keeps by name what later versions keep in a list."""
    members = list(value.values()) if isinstance(value, dict) else values.listed(value)
    return [_lowered(member) for member in members if isinstance(member, dict)]


def _uri(fields: Fields) -> str:
    return without_credentials(values.line(fields["uri"].strip()))


def _is_withdrawn(fields: Fields) -> bool:
    return _keyword(fields.get("pubstatus")) in _WITHDRAWN


def _parts(fields: Fields) -> Iterator[Fields]:
    yield fields
    for association in [] if _is_withdrawn(fields) else _objects(fields.get("associations")):
        yield from _parts(association)


def _picture(part: Fields, story: Fields, base: Base, number: int) -> Item | None:
    """A video's still and a story's thumbnail are left out: the text is not about them."""
    is_picture = _keyword(part.get("type")) in ("picture", "")
    if not is_picture or not (images := base.images(*_hrefs(part))):
        return None
    caption = _caption(part)
    times = [values.moment(part.get(name)) for name in ("firstcreated", "versioncreated")]
    name = _uri(part) if part.get("uri") else f"{_uri(story)}#{number + 1}"
    url = base.link(name) if "://" in name else None
    return Item(
        name,
        caption or _headline(part),
        images[:2],
        "archive" if caption else "post",
        min(filter(None, times), default=values.moment(story.get("versioncreated"))),
        Provenance(
            publisher=_publisher(part) or _publisher(story) or host_of(url or base.url),
            url=url,
            place=_place(part, caption),
            taken=values.taken(part.get("contentcreated"), caption),
        ),
    )


def _hrefs(part: Fields) -> list[object]:
    def rank(rendition: Fields) -> tuple[int, float]:
        width = rendition.get("width")
        width = float(width) if str(width).isdigit() and width else None
        return (1, 0) if width is None else (0, width) if width >= ENOUGH_PIXELS else (2, -width)

    def is_image(rendition: Fields) -> bool:
        kind = rendition.get("contenttype") or rendition.get("mimetype") or "image"
        return _keyword(kind).startswith("image")

    renditions = sorted(filter(is_image, _objects(part.get("renditions"))), key=rank)
    return [rendition.get("href") for rendition in renditions]


def _by_role(part: Fields, name: str) -> dict[str, str]:
    """Version 1 has `description_text`, and later ones `descriptions: [{role, value}]`."""
    found = {
        field.partition("_")[2]: text
        for field, text in part.items()
        if field.partition("_")[0] == name
    }
    for each in reversed(_objects(part.get(f"{name}s"))):
        found[_keyword(each.get("role")).rpartition(":")[2]] = each.get("value")
    return {role: text for role, value in found.items() if (text := values.plain(value))}


def _caption(part: Fields) -> str:
    """Other roles hold the writer's name or the credit."""
    described = _by_role(part, "description")
    return next((described[role] for role in _CAPTION_ROLES if role in described), "")


def _headline(part: Fields) -> str:
    return next(iter(_by_role(part, "headline").values()), values.line(part.get("title")))


def _publisher(part: Fields) -> str:
    credit = _by_role(part, "description").get("creditline")
    return credit or values.line(part.get("copyrightholder"))


def _place(part: Fields, caption: str) -> str | None:
    """Several places are the story's subjects, so the first counts only if the caption names it."""
    if located := values.place([part.get("located")]):
        return located
    places = _objects(values.listed(part.get("places") or part.get("place")))
    names = [name for each in places if (name := values.line(each.get("name")))]
    return names[0] if names and (len(names) == 1 or names[0] in caption) else None
