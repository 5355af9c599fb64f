"""An archive's posts: in Cutline's own format, a platform's, or any JSON through a mapping."""

from contextlib import suppress
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from cutline_models.errors import BadInput, SetupError
from cutline_models.memory.uses import Provenance
from cutline_schemas.post import Image
from cutline_streams.formats.files import image_field
from cutline_streams.formats.inputs import Input, read_label, read_post
from cutline_streams.formats.platforms import Deletion, NotAPost, converter
from cutline_streams.formats.settings import FormatSettings
from cutline_streams.sources import values
from cutline_streams.sources.names import without_credentials
from cutline_streams.sources.stories import MALFORMED, Base, Item, Story

Fields = dict[str, Any]

_EXTRAS = ("label", "publisher", "place", "taken")
"""What an archive's post may have beside a live one's fields."""


class PostReader:
    def __init__(self, settings: FormatSettings) -> None:
        mapped = settings.field_map
        try:
            self._extras = {k: jmespath.compile(mapped[k]) for k in _EXTRAS if k in mapped}
        except JMESPathError as error:
            raise SetupError(
                f"--field-map has an expression that is not JMESPath: {error}"
            ) from None
        rest = {name: path for name, path in mapped.items() if name not in _EXTRAS}
        self._convert = converter(settings.model_copy(update={"field_map": rest}))
        self._own = converter(FormatSettings())
        self._format = settings.input_format

    def recognises(self, record: Fields) -> bool:
        return _is_own(record) or self._fits(record)

    def read(self, record: Fields, event: Input, base: Base) -> Story | None:
        """None for an event of another kind. Cutline's own posts are read under any format.

        So one `--input-format` can serve the posts of a scan and leave its archive alone.
        """
        has_label = "label" in self._extras
        try:
            is_own = not has_label and _is_own(record) and not self._fits(record)
            fields = self._own(record) if is_own else self._converted(record)
        except MALFORMED:
            raise BadInput("invalid_post", f"not in the format {self._format}") from None
        if not isinstance(fields, dict):
            return Story(fields.post_id, post=event) if isinstance(fields, Deletion) else None
        post = read_post(fields)
        # A mapping that finds no label must not make a lie pass as a true caption.
        is_lie = read_label(fields, None if has_label else "consistent")
        url = Base().link(post.url)
        item = Item(
            post.id,
            post.text,
            tuple(_located(image, base) for image in post.images),
            "upheld" if is_lie else "archive",
            post.timestamp,
            Provenance(
                publisher=values.line(fields.get("publisher")) or None,
                url=url and without_credentials(url),
                place=values.place(values.listed(fields.get("place"))),
                taken=values.taken(fields.get("taken")),
            ),
            None if post.public else "not_public",
            author=post.author_id,
        )
        return Story(post.id, (item,), post=event)

    def _converted(self, record: Fields) -> Fields | NotAPost:
        fields = self._convert(record)
        if not isinstance(fields, dict):
            return fields
        return {**fields, **{name: path.search(record) for name, path in self._extras.items()}}

    def _fits(self, record: Fields) -> bool:
        with suppress(BadInput, *MALFORMED):
            fields = self._converted(record)
            if self._format != "cutline":
                return not isinstance(fields, dict) or all(
                    map(fields.get, ("id", "text", "images"))
                )
        return False


def _is_own(record: Fields) -> bool:
    images = record.get("images")
    has_photos = isinstance(images, list) and all(isinstance(each, dict) for each in images)
    return "id" in record and (has_photos or "deleted" in record)


def _located(image: Image, base: Base) -> Image:
    """A relative address lies beside its document, so a download can name no file of ours."""
    address = image.url or image.path
    if address is None or (image.url and image_field(address) == "url"):
        return image
    return Image(url=base.link(address) or address) if base.url else Image(path=address)
