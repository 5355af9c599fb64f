"""spaCy's parse of a caption, with each name and compound noun as one token."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import spacy
from spacy.tokens import Doc, Span, Token
from spacy.util import filter_spans

from cutline_models.claims.lexicon import FULL_DATE, NEGATORS
from cutline_models.claims.verbs import Verbs
from cutline_models.runtime.downloads import spacy_folder

NAMES = frozenset("PERSON ORG GPE LOC FAC EVENT PRODUCT WORK_OF_ART LAW".split())
TIMES = frozenset({"DATE", "TIME"})

_WORD = re.compile(r"[A-Za-z][A-Za-z']*")
_CAPITALISED = re.compile(r"\b[A-Z][a-z]*\b")
_CAPITALS = re.compile(r"[A-Z]+")


class Syntax:
    def __init__(self, cache: Path) -> None:
        self._nlp = spacy.load(spacy_folder(cache))
        self._verbs = Verbs(self._nlp)
        self.vectors = self._nlp.vocab.vectors

    def parse(self, captions: Sequence[str]) -> list[Doc]:
        """Each result has the length of its caption, so character offsets carry over."""
        docs = map(self._verbs.mended, self._nlp.pipe(self._sentence_case(captions)))
        return [_merge_compounds(_merge_names(_mend_dates(doc))) for doc in docs]

    def _sentence_case(self, captions: Sequence[str]) -> list[str]:
        """Undo Title Case and ALL CAPS, in which spaCy takes nearly every word for a name.

        The caption is tagged in lower case, and only the names get their capitals back.
        """
        result = list(captions)
        lowered = {index: low for index, text in enumerate(captions) if (low := _lowered(text))}
        tagged = self._nlp.pipe(lowered.values(), disable=["parser", "lemmatizer"])
        for index, doc in zip(lowered, tagged, strict=True):
            words = (_recased(token, captions[index]) + token.whitespace_ for token in doc)
            result[index] = "".join(words)
        return result


def _lowered(caption: str) -> str | None:
    """The caption in lower case, if its capitals say nothing about names."""
    words = [word for word in _WORD.findall(caption) if len(word) > 3]
    if words and sum(word.isupper() for word in words) >= 0.7 * len(words):
        return _CAPITALS.sub(lambda match: match[0].lower(), caption)
    if len(words) > 2 and sum(word[0].isupper() for word in words) >= 0.85 * len(words):
        return _CAPITALISED.sub(lambda match: match[0].lower(), caption)
    return None


def _recased(token: Token, caption: str) -> str:
    written = caption[token.idx : token.idx + len(token)]
    named = token.pos_ == "PROPN" or token.ent_type_ in NAMES | {"NORP"} or token.is_oov
    if not named or token.is_stop:
        return token.text
    shouted = written.isupper() and written.isascii() and token.is_lower and len(token) > 3
    return written.capitalize() if shouted else written


def _mend_dates(doc: Doc) -> Doc:
    """spaCy drops the year of a date that ends a caption, and takes "protesters march" for one."""
    found = (doc.char_span(*match.span(), "DATE") for match in FULL_DATE.finditer(doc.text))
    verbs = [e for e in doc.ents if e.text in ("march", "may") and e.root.dep_ != "pobj"]
    kept = [entity for entity in doc.ents if entity not in verbs]
    doc.set_ents(filter_spans([*filter(None, found), *kept]))
    return doc


def _merge_names(doc: Doc) -> Doc:
    names = [_trimmed(entity) for entity in doc.ents if entity.label_ in NAMES | TIMES | {"NORP"}]
    with doc.retokenize() as retokenizer:
        for span in filter_spans([*names, *_hyphenated(doc)]):
            if len(span) > 1:
                retokenizer.merge(span)
    return doc


def _trimmed(entity: Span) -> Span:
    start, end = entity.start, entity.end
    if end - start > 1 and entity[0].lower_ in NEGATORS | {"the", "a", "an"}:
        start += 1
    while end - start > 1 and entity.doc[end - 1].lower_ in ("'s", "'", '"', "-", ","):
        end -= 1
    return entity.doc[start:end]


def _hyphenated(doc: Doc) -> Iterator[Span]:
    for match in re.finditer(r"\b\w+(?:-\w+)+", doc.text):
        if span := doc.char_span(*match.span()):
            yield span


def _merge_compounds(doc: Doc) -> Doc:
    """Join "police officer" into one noun. A name stays apart from the noun beside it."""
    spans = []
    for head in doc:
        start = head.i
        while start and _joins(doc[start - 1], head):
            start -= 1
        if start < head.i:
            spans.append(doc[start : head.i + 1])
    with doc.retokenize() as retokenizer:
        for span in filter_spans(spans):
            retokenizer.merge(span)
    return doc


def _joins(token: Token, head: Token) -> bool:
    return (
        token.dep_ == "compound"
        and token.i < token.head.i <= head.i
        and head.pos_ in ("NOUN", "PROPN")
        and not (token.ent_type_ or head.ent_type_)
    )
