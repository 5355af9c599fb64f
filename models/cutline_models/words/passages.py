"""All of a post's words as passages, each with its source and its language."""

from dataclasses import dataclass
from functools import cached_property

from cutline_models.words import cleaning
from cutline_models.words.language import detect
from cutline_models.words.text import Text
from cutline_schemas.verdict import JudgedPost, Region, Span, WordsSource

LENGTH = 400
"""Characters. An ordinary post is one passage, so a debunk stays with the lie that it quotes."""

Lines = tuple[tuple[Span, Region], ...]


@dataclass(frozen=True)
class Passage:
    """Cleaned words from one part of a post."""

    source: WordsSource
    original: str
    """The whole field as it was written, or the words as they were read from an image."""
    cleaned: Text
    tag: str | None = None
    """The post's language tag."""
    image: int | None = None
    lines: Lines = ()
    """For words in an image: each line's range in `original`, and where it stands."""

    @property
    def text(self) -> str:
        return self.cleaned.value

    @cached_property
    def lang(self) -> str:
        return detect(self.text, self.tag)

    @property
    def region(self) -> Region | None:
        return self.region_of(0, len(self.text))

    def span(self, start: int, end: int) -> Span:
        """The range of `original` behind `text[start:end]`."""
        return self.cleaned.span(start, end)

    def region_of(self, start: int, end: int) -> Region | None:
        """The part of the image that holds the lines of `text[start:end]`."""
        first, last = self.span(start, end)
        boxes = [box for (begins, ends), box in self.lines if begins < last and first < ends]
        if not boxes:
            return None
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return min(lefts), min(tops), max(rights), max(bottoms)


def passages_of(post: JudgedPost, lang: str | None, length: int = LENGTH) -> list[Passage]:
    """The text, alt texts, link title and content warning. One that repeats another is left out."""
    fields: list[tuple[WordsSource, str | None, int | None]] = [("text", post.text, None)]
    fields += [("alt", photo.alt, index) for index, photo in enumerate(post.images)]
    fields += ("link_title", post.link_title, None), ("content_warning", post.content_warning, None)
    distinct: dict[tuple[str, int | None], Passage] = {}
    for source, original, image in fields:
        for passage in split(original or "", lang, source, image, length=length):
            words = passage.text.lower()
            # An alt text speaks of its own photo alone, so it never stands in for other words.
            if (words, None) not in distinct:
                distinct.setdefault((words, image), passage)
    return list(distinct.values())


def split(
    original: str,
    lang: str | None = None,
    source: WordsSource = "text",
    image: int | None = None,
    lines: Lines = (),
    length: int = LENGTH,
) -> list[Passage]:
    """Clean any text, and cut it if it is longer than `length`.

    >>> (passage,) = split("😱 𝗣𝗮𝗿𝗶𝘀 hoy, otra vez https://t.co/x")
    >>> passage.text, passage.lang, passage.span(0, 5)
    ('Paris hoy, otra vez', 'es', (2, 7))
    """
    pieces = cleaning.passages(cleaning.readable(original), length)
    worded = (piece for piece in pieces if any(map(str.isalnum, piece.value)))
    return [Passage(source, original, piece, lang, image, lines) for piece in worded]
