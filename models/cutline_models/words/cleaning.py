"""Cleans a post's text of links, handles and emoji, and cuts it into pieces for a model."""

import html
from collections.abc import Iterator
from itertools import pairwise

import regex

from cutline_models.words.letters import UNSPACED, plain_letters
from cutline_models.words.text import Text

__all__ = ["PASSAGE_LENGTH", "Text", "clean", "passages", "readable", "sentences"]

PASSAGE_LENGTH = 300
"""Characters that fill the backbone's 64 tokens."""

_PHOTO = r"(?:photo(?:graph)?|image|picture|pic|screenshot|video|footage)s?"
_OPENER = regex.compile(
    rf"^(?:(?:(?:this|the|these|an?) )?(?:(?:viral|file|real|authentic|genuine) )?{_PHOTO} "
    r"(?:(?:purportedly|allegedly|reportedly|clearly) )?"
    r"(?:show(?:s|ed|ing)?|depict(?:s|ed|ing)?|captur(?:es?|ed|ing)|of)(?: that)?:? "
    rf"|(?:here is|here's|this is) an? {_PHOTO} of "
    rf"|(?:{_PHOTO}|pictured|breaking(?: news)?|watch|update|just in|exclusive) ?[:|–—-] )",
    regex.IGNORECASE,
)
_ESCAPE = regex.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b]*+(?:\x07|\x1b\\))")
_ENTITY = regex.compile(r"&#?\w{2,8};")
_PATH = rf"(?:(?<=[/=_])[{UNSPACED}]++|[^\s{UNSPACED}\p{{Hangul}}、。]|(?<=/\S{{0,9}})\p{{Hangul}})"
_LINK = regex.compile(
    rf"(?:(?i:https?://)|(?<![A-Za-z])(?i:www)\.){_PATH}++"
    # Without a scheme: a host and a path, or a host whose ending is no word.
    r"|(?<![A-Za-z\d.@-])(?:[A-Za-z\d-]{1,63}+\.){1,6}"
    rf"(?:[a-z]{{2,12}}+(?::\d{{2,5}})?(?:/|\?(?=\w+=)){_PATH}*+"
    r"|(?:com|org|net|gov|edu|info|io|uk|fr|ru|br|jp|cn|pl|nl|tr|ua|kr)(?:\.{3}|(?![A-Za-z\d])))"
)
_HANDLE = regex.compile(
    r"(?:\b(?:RT|MT|[Vv]ia|cc|h/t):? ?)?(?<![A-Za-z\d_])@\w"
    rf"(?:[^\W{UNSPACED}]|[.@-](?=[A-Za-z\d]))*+(?:'s)?:?"
)
_SPACES = regex.compile(r" {2,}")
_CLOSING_HASHTAGS = regex.compile(r"#\p{L}\w*+ ?(?:#\w++ ?)*+(?:$|(*SKIP)(*FAIL))", regex.MULTILINE)
_FUNCTION_WORD = regex.compile(
    r"\b(?:an?|the|in|on|at|of|to|from|by|for|with|near|over|after|during|and|hits?) $", regex.I
)
_HASHTAG = regex.compile(r"#(?=\d*+\p{L})\w++")
_JOINT = regex.compile(
    r"_|(?<=\p{Ll})(?=[\p{Lu}\d])|(?<=[\p{Lu}\d])(?=\p{Lu}\p{Ll})|(?<=\p{Lu})(?=\d{4})"
)
_HASH = regex.compile(r"(?<=\w)#(?=\p{L})")
_EMPTY_BRACKETS = regex.compile(r"[(\[] ?[)\]]")
_GAP = regex.compile(r"\s{2,}")
_LINE_BREAK = regex.compile("\n")
_EDGES = regex.compile(r"^[\s:;,.|–—-]++|[\s:;,|–—-]++(?:$|(*SKIP)(*FAIL))")
_SENTENCE_END = regex.compile(
    r"\n|(?<=(?:[\p{Ll}\d)\"']{2}|[\p{Lo}\p{M}]|\p{Lu}{3})[.!?][.!?]{0,3}[\"')]?) (?!\p{Ll})"
    r"|(?<=[!?]) (?=\p{Ll})|[。।؟۔] ?|(?<=\p{Lo})[!?](?=\p{Lo})"
)


def readable(original: str) -> Text:
    """All of the words, in plain letters, without links, handles and emoji. Lines stay apart.

    >>> readable("File photo: ｆｌｏｏｄｓ example.com/2024/a... #TBT #NewYork").value
    'File photo: floods TBT New York'
    """
    return _tidy(_spell_hashtags(_stripped(original)))


def clean(post_text: str) -> Text:
    """The words that describe a photo: without closing hashtags or an opener ("Photo shows").

    A hashtag that is part of a sentence stays, as words.

    >>> text = clean("RT @ana: Photo shows floods in #NewYork 😱 #wow https://t.co/x")
    >>> text.value, text.span(10, 18)
    ('floods in New York', (32, 39))
    """
    text = _tidy(_spell_hashtags(_drop_closing_hashtags(_stripped(post_text))))
    return text.replace(_LINE_BREAK, " ").replace(_OPENER, "").replace(_OPENER, "")


def passages(text: Text, length: int = PASSAGE_LENGTH) -> list[Text]:
    """Cut a text at its sentences' ends into pieces of at most `length`. Repeats are left out.

    >>> [each.value for each in passages(readable("Wow. Wow. Wow. A flood. Wow. It rose."), 15)]
    ['Wow. A flood.', 'It rose.']
    """
    groups: list[list[Text]] = []
    room = 0
    for sentence in _distinct_sentences(text, length):
        if len(sentence.value.rstrip()) > room:
            groups.append([])
            room = length
        groups[-1].append(sentence)
        room -= len(sentence.value)
    return [_trimmed(Text.joined(group).replace(_LINE_BREAK, " ")) for group in groups]


def sentences(text: Text, length: int = PASSAGE_LENGTH) -> list[Text]:
    """The distinct sentences. One that is longer than `length` is cut between words."""
    return [_trimmed(sentence) for sentence in _distinct_sentences(text, length)]


def _trimmed(text: Text) -> Text:
    return text.cut(len(text.value) - len(text.value.lstrip()), len(text.value.rstrip()))


def _distinct_sentences(text: Text, length: int) -> Iterator[Text]:
    seen = {""}
    for start, end in _sentence_ranges(text.value, length):
        if (words := text.value[start:end].strip().lower()) not in seen:
            seen.add(words)
            yield text.cut(start, end)


def _sentence_ranges(value: str, length: int) -> Iterator[tuple[int, int]]:
    """Each with the space that follows it."""
    ends = (match.end() for match in _SENTENCE_END.finditer(value))
    for start, end in pairwise([0, *ends, len(value)]):
        while end - start > length:
            cut = value.rfind(" ", start + length // 2, start + length + 1) + 1 or start + length
            yield start, cut
            start = cut
        yield start, end


def _stripped(original: str) -> Text:
    text = Text.of(original).replace(_ESCAPE, "").replace(_ENTITY, html.unescape)
    return plain_letters(text).replace(_LINK, " ").replace(_HANDLE, " ").replace(_SPACES, " ")


def _tidy(text: Text) -> Text:
    text = text.replace(_EMPTY_BRACKETS, "")
    return text.replace(_GAP, lambda gap: "\n" if "\n" in gap else " ").replace(_EDGES, "")


def _drop_closing_hashtags(text: Text) -> Text:
    """Drop the tags that end a line, apart from one that finishes a phrase ("in #Paris")."""
    kept: list[Text] = []
    done = 0
    for run in _CLOSING_HASHTAGS.finditer(text.value):
        start = run.start()
        if _FUNCTION_WORD.search(text.value, max(0, start - 8), start):
            start += len(run[0].split()[0])
        kept.append(text.cut(done, start))
        done = run.end()
    return Text.joined([*kept, text.cut(done, len(text.value))])


def _spell_hashtags(text: Text) -> Text:
    text = text.replace(_HASH, " #")
    return text.rework(_HASHTAG, lambda tag: tag.cut(1, len(tag.value)).replace(_JOINT, " "))
