"""Cleans a post's text of links, handles and emoji, and cuts it into passages."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cutline_schemas.verdict import Span

PASSAGE_LENGTH = 300
"""Characters that fill the backbone's 64 tokens."""


@dataclass(frozen=True)
class Text:
    """Edited text that knows where in the post each of its characters came from."""

    value: str
    origins: tuple[Span, ...]

    def span(self, start: int, end: int) -> Span:
        """The range of the post's own text behind `value[start:end]`."""
        return self.origins[start][0], self.origins[end - 1][1]

    def cut(self, start: int, end: int) -> "Text":
        return Text(self.value[start:end], self.origins[start:end])

    def replace(self, pattern: re.Pattern[str], new: str | Callable[[str], str]) -> "Text":
        parts: list[str] = []
        origins: list[Span] = []
        done = 0
        for match in pattern.finditer(self.value):
            start, end = match.span()
            replacement = new if isinstance(new, str) else new(match[0])
            parts += self.value[done:start], replacement
            origins += self.origins[done:start]
            origins += [self.span(start, max(end, start + 1))] * len(replacement)
            done = end
        return Text("".join(parts) + self.value[done:], (*origins, *self.origins[done:]))


_PHOTO = r"(?:photo(?:graph)?|image|picture|pic|screenshot|video|footage)s?"
_OPENER = re.compile(
    rf"^(?:(?:this|the|these|an?) )?(?:(?:viral|file|real|authentic|genuine) )?{_PHOTO} "
    r"(?:(?:purportedly|allegedly|reportedly|clearly) )?"
    r"(?:show(?:s|ed|ing)?|depict(?:s|ed|ing)?|captur(?:es?|ed|ing)|of)(?: that)?:? "
    rf"|^(?:here is|here's|this is) an? {_PHOTO} of "
    rf"|^(?:{_PHOTO}|pictured|breaking(?: news)?|watch|update|just in|exclusive) ?[:|–—-] ",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")
_ENTITY = re.compile(r"&#?\w{2,8};")
_UNUSUAL = re.compile(r"[^\x20-\x7e\n]")
_LINK = re.compile(r"(?:https?://|\bwww\.|\b(?:pic\.twitter\.com|t\.co|bit\.ly)/)\S+", re.I)
_HANDLE = re.compile(r"(?:\b(?:RT|MT|[Vv]ia|cc|h/t):? ?)?(?<!\w)@\w[\w.@-]*(?<![.-])(?:'s)?:?")
_SPACES = re.compile(r" {2,}")
_HASHTAGS = re.compile(r"(?:#\w+ ?)+")
_FUNCTION_WORD = re.compile(
    r"\b(?:an?|the|in|on|at|of|to|from|by|for|with|near|over|after|during|and|hits?) $", re.I
)
_HASHTAG = re.compile(r"#[^\W\d]\w*")
_UNDERSCORE = re.compile("_")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])")
_EMPTY_BRACKETS = re.compile(r"[(\[] ?[)\]]")
_LINE_BREAK = re.compile(r"\s*\n\s*| {2,}")
_EDGES = re.compile(r"^[\s:;,.|–—-]+|(?<![\s:;,|–—-])[\s:;,|–—-]+$")
_SENTENCE_END = re.compile(r"(?<=[a-z\d)\"']{2}[.!?]) (?=[A-Z\"'])")
_PLAIN = str.maketrans("‘’“”", "''\"\"")


def clean(post_text: str) -> Text:
    """Drop links, handles, emoji, closing hashtags and an opener such as "Photo shows".

    A hashtag that is part of a sentence stays, as words.

    >>> text = clean("RT @ana: Photo shows floods in #NewYork 😱 #wow https://t.co/x")
    >>> text.value, text.span(10, 18)
    ('floods in New York', (32, 39))
    """
    text = Text(post_text, tuple((index, index + 1) for index in range(len(post_text))))
    text = text.replace(_ESCAPE, "").replace(_ENTITY, html.unescape).replace(_UNUSUAL, _plain)
    text = text.replace(_LINK, " ").replace(_HANDLE, " ").replace(_SPACES, " ")
    text = _spell_hashtags(_drop_closing_hashtags(text))
    text = text.replace(_EMPTY_BRACKETS, "").replace(_LINE_BREAK, " ").replace(_EDGES, "")
    return text.replace(_OPENER, "").replace(_OPENER, "")


def passages(text: Text) -> list[Text]:
    """Cut a long text into distinct pieces that the backbone can read whole."""
    distinct: dict[str, Text] = {}
    for start, end in _passage_ranges(text.value):
        distinct.setdefault(text.value[start:end], text.cut(start, end))
    return list(distinct.values())


def _passage_ranges(value: str) -> Iterator[Span]:
    start = 0
    while len(value) - start > PASSAGE_LENGTH:
        limit = start + PASSAGE_LENGTH
        stops = [match.start() for match in _SENTENCE_END.finditer(value, start + 1, limit + 2)]
        end = stops[-1] if stops else value.rfind(" ", start + 1, limit)
        yield start, end if end > 0 else limit
        start = end + 1 if end > 0 else limit
    if start < len(value):
        yield start, len(value)


def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return ""
    if category[0] in "CZ" or category in ("So", "Sk", "Me"):
        return " "
    return unicodedata.normalize("NFKC", character.translate(_PLAIN))


def _drop_closing_hashtags(text: Text) -> Text:
    """Drop the tags that end a line, apart from one that finishes a phrase ("in #Paris")."""
    dropped: set[int] = set()
    for run in _HASHTAGS.finditer(text.value):
        start, end = run.span()
        if text.value[end : end + 1] not in ("", "\n") or not run[0][1].isalpha():
            continue
        if _FUNCTION_WORD.search(text.value, max(0, start - 8), start):
            start += len(run[0].split()[0])
        dropped.update(range(start, end))
    kept = [index for index in range(len(text.value)) if index not in dropped]
    return Text(
        "".join(text.value[index] for index in kept), tuple(text.origins[index] for index in kept)
    )


def _spell_hashtags(text: Text) -> Text:
    parts: list[Text] = []
    done = 0
    for tag in _HASHTAG.finditer(text.value):
        words = text.cut(tag.start() + 1, tag.end()).replace(_UNDERSCORE, " ").replace(_CAMEL, " ")
        parts += text.cut(done, tag.start()), words
        done = tag.end()
    parts.append(text.cut(done, len(text.value)))
    return Text(
        "".join(part.value for part in parts),
        tuple(origin for part in parts for origin in part.origins),
    )
