"""The event that Cutline reads."""

import re
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from cutline_schemas.binary import Base64
from cutline_schemas.times import Time

MAX_IMAGES = 20
MAX_TEXT = 65_536

_SURROGATE = re.compile("[\ud800-\udfff]")


def encodable(value: Any) -> Any:
    """Replace each half of an emoji that was cut in two, so that spans keep their places."""
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value


def _identifier(value: Any) -> Any:
    # A float is refused: it has already lost the last digits of a long id.
    return str(value) if type(value) is int else encodable(value)


Identifier = Annotated[
    str,
    Field(min_length=1, max_length=2048),
    BeforeValidator(_identifier, json_schema_input_type=str | int),
]


def _text_or_nothing(value: Any) -> Any:
    return encodable(value) if isinstance(value, str) else None


Extra = Annotated[
    Annotated[str, Field(max_length=MAX_TEXT)] | None, BeforeValidator(_text_or_nothing)
]
"""Optional text. A platform's own field of that name and another type is ignored, as unknown."""
Address = Annotated[str, Field(min_length=1, max_length=8192), BeforeValidator(encodable)]


class Image(BaseModel):
    """One photo, given by exactly one of `url`, `data` and `path`."""

    model_config = ConfigDict(frozen=True)

    url: Address | None = Field(None, description="An http(s) address, or a data URL.")
    data: Base64 | None = Field(None, description="The file's bytes, in base64.", repr=False)
    path: Address | None = Field(
        None, description="A file, relative to the posts file. Refused on a topic."
    )
    alt: Extra = Field(None, description="The author's alt text.")

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        given = {name: value for name, value in fields.items() if value not in (None, "")}
        if isinstance(url := given.get("url"), str) and url[:5].lower() == "data:":
            given["data"] = given.pop("url")
        return given

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if [self.url, self.data, self.path].count(None) != 2:
            raise ValueError("needs exactly one of url, data and path")
        return self


class Post(BaseModel):
    """A post to check. Unknown fields are ignored, and a null field counts as missing."""

    model_config = ConfigDict(frozen=True)

    id: Identifier
    text: Annotated[str, Field(max_length=MAX_TEXT), BeforeValidator(encodable)] = ""
    images: list[Image] = Field([], max_length=MAX_IMAGES)
    created_at: Time | None = Field(
        None, description="ISO 8601, or epoch seconds or milliseconds. Without a zone: UTC."
    )
    lang: Identifier | None = Field(None, description="A BCP 47 tag. Detected when missing.")
    author_id: Identifier | None = None
    url: Address | None = Field(None, description="Where a moderator can see the post.")
    public: bool = True
    content_warning: Extra = None
    link_title: Extra = Field(None, description="The title on the post's link card.")
    link_url: Extra = Field(None, description="Where the link card leads.")
    revision: Extra = Field(
        None, description="The platform's id for this version of the post, such as Bluesky's cid."
    )

    @property
    def timestamp(self) -> float | None:
        return self.created_at.timestamp() if self.created_at else None

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if value not in (None, "")}
