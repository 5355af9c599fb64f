"""What a caption says of where, when and of whom its photo was taken, and in what spirit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING

from dateutil import parser
from dateutil.relativedelta import relativedelta

from cutline_models.claims.lexicon import FULL_DATE, MONTH
from cutline_models.words.cleaning import Text
from cutline_schemas.verdict import Span

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_DEBUNK = re.compile(
    r"(?<!not )(?<!n't )(?<!no )(?<!not a )\b(?:fake[ds]?|hoax|false(?:ly)?|misleading|photoshop\w*"
    r"|doctored|debunk\w*|miscaption\w*|mislabel\w*|misinformation|disinformation|recycled"
    r"|fact[- ]?check\w*|out of context|wrongly|unrelated|ai[- ]generated)\b"
    r"|\bold (?:photo|pic|image)|\b(?:photo|picture|pic|image|this) is (?:old|actually|really)\b"
    r"|(?:\bnot|n't) (?:actually |really )?(?:show|from|taken|real|recent|true|a (?:photo|pic))"
    r"|\b(?:this|that|it)(?: is|'s| was) ?n[o']t (?!(?:a )?(?:fake|joke|movie|photoshop|hoax))"
    r"|\bnothing to do with\b|\bstop (?:sharing|spreading|posting)\b"
    r"|^(?:no,|(?:nope|wrong|lies?|untrue)[,:.!]) ",
    re.IGNORECASE,
)
_LOOKING_BACK = re.compile(
    r"\b(?:(?:years?|months?|decades?) (?:ago|on|since|later)|anniversary|throwback|tbt|flashback"
    r"|on this day|otd|remember(?:s|ing)?|never forget|in memory|rip|birthday|last year|back in"
    r"|(?:file|archive|archival|stock|historic(?:al)?) (?:photo|image|picture)|from the archives?"
    r"|then and now|before and after|used to)\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"(?:\b(?:not|never|falsely|wrongly|purport\w*|alleged\w*|claim\w*|shared as)|n't)\b"
    r"(?:(?!\bbut\b|\bactually\b)[^;.,:!?])*",
    re.IGNORECASE,
)
_RECENT = re.compile(
    r"\b(?:today|tonight|yesterday|last night|(?:right|just|happening) now|this (?:morning"
    r"|afternoon|evening|week|weekend)|(?:moments|minutes|hours|an hour) ago)\b",
    re.IGNORECASE,
)
_NEW_YEAR = datetime(2000, 1, 1)
_YEAR = r"(?:1[6-9]|20)\d\d\b"
_MONTH_AND_YEAR = re.compile(rf"\b(?:{MONTH})\.?,? (?:of )?{_YEAR}", re.IGNORECASE)
_ISO_DATE = re.compile(rf"\b{_YEAR}-[01]\d-[0-3]\d\b")
_LONE_YEAR = re.compile(rf"(?<![$£€\w,.]){_YEAR}")
_NOT_OF_TAKING = re.compile(r"\b(?:by|until|till|for|since|before|after|than) $", re.IGNORECASE)
_REPORTED = frozenset(
    """say tell announce confirm report warn die pass turn learn read think feel hear miss publish
    release approve sentence charge decide agree rule vote resign begin remain""".split()
)
"""Verbs whose time is that of some news, under which an older photo is usual and honest."""


@dataclass(frozen=True)
class Mention:
    words: str
    span: Span
    denied: bool = False
    """In a clause that a fact-check rejects: "it does not show Valencia"."""


@dataclass(frozen=True)
class When:
    words: str
    span: Span
    days: tuple[date, date] | None
    """The first and last that it could be. None is relative to the post: "today"."""
    of_taking: bool
    """Whether it surely says when the photo was taken."""

    def on(self, posted: date | None) -> tuple[date, date] | None:
        return self.days or ((posted - timedelta(7), posted) if posted else None)


@dataclass(frozen=True)
class Context:
    places: tuple[Mention, ...] = ()
    people: tuple[Mention, ...] = ()
    names: tuple[Mention, ...] = ()
    """Of events, organisations and buildings."""
    times: tuple[When, ...] = ()
    debunks: bool = False
    looks_back: bool = False


def read_context(post_text: str, opening: Text, doc: "Doc") -> Context:
    """The spirit is read from the whole post, since it is often in a closing hashtag."""
    denials = [match.span() for match in _DENIAL.finditer(opening.value)]

    def mentions(*labels: str) -> tuple[Mention, ...]:
        return tuple(
            Mention(
                entity.text,
                opening.span(entity.start_char, entity.end_char),
                any(start <= entity.start_char < end for start, end in denials),
            )
            for entity in doc.ents
            if entity.label_ in labels
        )

    whole = post_text.replace("’", "'")
    return Context(
        mentions("GPE", "LOC"),
        mentions("PERSON"),
        mentions("EVENT", "ORG", "FAC", "WORK_OF_ART", "NORP", "PRODUCT"),
        tuple(_times(opening, doc, denials)),
        bool(_DEBUNK.search(whole)),
        bool(_LOOKING_BACK.search(whole)),
    )


def _times(opening: Text, doc: "Doc", denials: list[Span]) -> Iterator[When]:
    text, taken = opening.value, list(denials)
    lengths = [
        (_RECENT, None),
        (FULL_DATE, relativedelta(days=1)),
        (_ISO_DATE, relativedelta(days=1)),
        (_MONTH_AND_YEAR, relativedelta(months=1)),
        (_LONE_YEAR, relativedelta(years=1)),
    ]
    for pattern, length in lengths:
        for match in pattern.finditer(text):
            start, end = match.span()
            if any(start < other[1] and other[0] < end for other in taken):
                continue
            try:
                first = length and parser.parse(match[0], default=_NEW_YEAR).date()
            except ValueError:
                continue
            taken.append((start, end))
            if _NOT_OF_TAKING.search(text, 0, start):
                continue
            words = doc.char_span(start, end, alignment_mode="expand")
            sure = bool(words and _dates_the_photo(words.root))
            if pattern is _LONE_YEAR:
                sure &= bool(re.search(r"(?:\b(?:[Ii]n|from|of) |, |\()$", text[:start]))
            days = (first, first + length - timedelta(1)) if first and length else None
            yield When(match[0], opening.span(start, end), days, sure)


def _dates_the_photo(token: "Token") -> bool:
    """Not in "today's paper", "USA Today", "said today" or "will open today"."""
    if token.dep_ in ("poss", "compound", "nummod") or token.ent_type_ in ("ORG", "WORK_OF_ART"):
        return False
    verb = next((each for each in token.ancestors if each.pos_ in ("VERB", "AUX")), None)
    if verb is None:
        return True
    planned = any(child.tag_ in ("MD", "TO") for child in verb.children)
    return not planned and verb.lemma_.lower() not in _REPORTED
