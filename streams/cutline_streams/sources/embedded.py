"""The caption, place and date that an agency embeds in a photo, as XMP or as IPTC's older IIM."""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pillow_heif
from PIL import Image, ImageFile, IptcImagePlugin

from cutline_streams.sources import values
from cutline_streams.sources.stories import Item

pillow_heif.register_heif_opener()

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_FIELDS = {
    "caption": ("{http://purl.org/dc/elements/1.1/}description", 120),
    "created": (f"{_PHOTOSHOP}DateCreated", 55),
    "city": (f"{_PHOTOSHOP}City", 90),
    "state": (f"{_PHOTOSHOP}State", 95),
    "country": (f"{_PHOTOSHOP}Country", 101),
    "credit": (f"{_PHOTOSHOP}Credit", 110),
}
"""Each field's XMP property, and its number in IIM's record 2."""


@dataclass(frozen=True)
class Embedded:
    caption: str
    place: str | None
    taken: str | None
    credit: str | None

    def describe(self, item: Item) -> Item:
        """The item with this as its trusted caption."""
        stated = replace(
            item.provenance,
            publisher=item.provenance.publisher or self.credit,
            place=self.place,
            taken=self.taken,
        )
        seen_at = item.seen_at or values.moment(self.taken if len(self.taken or "") == 10 else None)
        return replace(
            item, text=self.caption, origin="archive", seen_at=seen_at, provenance=stated
        )


def read_embedded(photo: Path | bytes) -> Embedded | None:
    """None if the file is no photo. No pixel is decoded."""
    try:
        with Image.open(io.BytesIO(photo) if isinstance(photo, bytes) else photo) as image:
            xmp, iim = _xmp(image), _iim(image)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    field = {
        name: _property(xmp, tag) or _dataset(iim.get((2, number)))
        for name, (tag, number) in _FIELDS.items()
    }
    return Embedded(
        field["caption"],
        values.place(field[name] for name in ("city", "state", "country")),
        values.taken(field["created"], field["caption"]),
        field["credit"] or None,
    )


def _xmp(image: Image.Image) -> Any:
    packet = image.info.get("xmp") or b""
    return values.xml(values.decoded(packet) if isinstance(packet, bytes) else str(packet))


def _iim(image: ImageFile.ImageFile) -> dict[tuple[int, int], Any]:
    try:
        return IptcImagePlugin.getiptcinfo(image) or {}
    except (OSError, SyntaxError, ValueError, TypeError):
        return {}


def _property(xmp: Any, tag: str) -> str:
    """XMP writes a value as an attribute, as an element, or as a list of translations."""
    for description in () if xmp is None else xmp.iter(f"{_RDF}Description"):
        if (element := description.find(tag)) is not None:
            texts = sorted(element.iter(f"{_RDF}li"), key=lambda e: e.get(_LANGUAGE) != "x-default")
            return values.line((texts[0] if texts else element).text)
        if tag in description.attrib:
            return values.line(description.get(tag))
    return ""


def _dataset(value: bytes | list[bytes] | None) -> str:
    return values.line(values.decoded(b" ".join(values.listed(value))))
