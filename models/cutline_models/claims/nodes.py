"""What Algorithm 1 needs to know of the word behind a graph's node."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from spacy.tokens import Token

from cutline_models.claims import lexicon
from cutline_models.claims.claim import Topic
from cutline_models.claims.syntax import NAMES, TIMES
from cutline_schemas.verdict import Span

PartOfSpeech = Literal["noun", "verb", "adjective", "other"]

_TOPICS: dict[str, Topic] = {"PERSON": "person", "GPE": "place", "LOC": "place", "FAC": "place"}
_COMPLEMENTS = ("dobj", "acomp", "oprd", "xcomp", "ccomp")
_READABLE = re.compile(r"(?=.*[^\W\d_]{2})[\w .,&'’-]+")


@dataclass(frozen=True)
class Word:
    pos: PartOfSpeech
    text: str
    lemma: str
    span: Span
    topic: Topic = "thing"
    article: str = ""
    preposition: str = ""
    """The one that the word follows, or for a verb its particle."""
    passive: bool = False
    complemented: bool = False
    """Whether a verb has an object or a clause, without which it would mean something else."""

    @property
    def phrase(self) -> str:
        return f"{self.article} {self.text}".strip()


def word(token: Token) -> Word:
    span = (token.idx, token.idx + len(token))
    lemma = token.lemma_.lower()
    if token.ent_type_ in TIMES:
        preposition = lexicon.time_preposition(token.text)
        if preposition is not None:
            article = _article(token)
            return Word("noun", token.text, token.lower_, span, "time", article, preposition)
    elif not _READABLE.fullmatch(token.text) or token.pos_ in ("DET", "PART", "INTJ"):
        pass
    elif token.ent_type_ in NAMES:
        topic = _TOPICS.get(token.ent_type_, "name")
        article = "the" if _article(token) == "the" and topic != "person" else ""
        return Word("noun", token.text, token.lower_, span, topic, article, _preposition(token))
    elif token.ent_type_ or _is_ethnic(token):
        # A photo is never asked for a nationality or an ethnicity, and numbers are not claims.
        if token.ent_type_ == "NORP" and token.tag_ in ("NNS", "NNPS"):
            return Word("noun", "people", "people", span, preposition=_preposition(token))
    elif token.pos_ in ("NOUN", "PROPN") and lemma not in lexicon.EMPTY_NOUNS:
        opening = token.pos_ == "NOUN" and token.is_sent_start and token.text[1:].islower()
        text = token.lower_ if opening else token.text
        article = _article(token)
        if not article and token.tag_ == "NN" and lexicon.is_countable(lemma):
            article = indefinite(text)  # A headline leaves it out, and a question cannot.
        return Word("noun", text, lemma, span, "thing", article, _preposition(token))
    elif token.pos_ == "ADJ" or (token.pos_ == "VERB" and token.dep_ == "amod"):
        if token.lower_ not in lexicon.EMPTY_ADJECTIVES:
            return Word("adjective", token.lower_, token.lower_, span)
    elif token.pos_ == "VERB" and lemma not in lexicon.EMPTY_VERBS:
        particle = " ".join(child.lower_ for child in token.rights if child.dep_ == "prt")
        complemented = any(child.dep_ in _COMPLEMENTS for child in token.rights)
        verb = Word("verb", token.lower_, lemma, span, preposition=particle)
        return replace(verb, passive=is_passive(token), complemented=complemented)
    return Word("other", token.text, lemma, span)


def is_passive(verb: Token) -> bool:
    """Also for a headline's "Man arrested by police", which has no auxiliary."""
    roles = {child.dep_ for child in verb.children}
    if roles & {"auxpass", "nsubjpass", "agent"}:
        return True
    if roles & {"aux", "dobj", "ccomp"}:
        return False
    if verb.dep_ == "conj" and "nsubj" not in roles and verb.head.pos_ == "VERB":
        return verb.tag_ == "VBN" and is_passive(verb.head)
    bare = [child for child in verb.lefts if child.dep_ == "nsubj" and not _article(child)]
    headline = any(subject.pos_ != "PRON" for subject in bare) and not roles & {"acomp", "xcomp"}
    if verb.lower_.endswith("ed") and verb.lemma_ != verb.lower_ and headline:
        return verb.lemma_ not in lexicon.INTRANSITIVE_VERBS
    return verb.tag_ == "VBN"


def _is_ethnic(token: Token) -> bool:
    if token.pos_ == "ADJ" and token.is_title and not token.is_sent_start:
        return True
    if token.lower_ not in lexicon.ETHNIC_ADJECTIVES:
        return False
    described = token.head.lefts if token.dep_ == "acomp" else [token.head]
    return token.lower_ not in ("black", "white", "brown") or any(
        noun.lemma_.lower() in lexicon.PEOPLE or noun.ent_type_ == "PERSON" for noun in described
    )


def _article(token: Token) -> str:
    articles = [child.lower_ for child in token.lefts if child.dep_ in ("det", "poss")]
    if "the" in articles:
        return "the"
    if {"a", "an"} & set(articles):
        return indefinite(token.text)
    if articles and token.tag_ == "NN":
        return indefinite(token.text) if lexicon.is_countable(token.lower_) else ""
    return ""


def indefinite(words: str) -> str:
    return "an" if re.match(r"(?!uni|us[eu]|eu|one)[aeiou]|hour|honest", words, re.I) else "a"


def _preposition(token: Token) -> str:
    while token.dep_ in ("conj", "appos", "pobj"):
        if token.dep_ == "pobj":
            holder = token.head.head
            if token.head.lower_ == "of" and holder.lower_ in ("front", "top"):
                return f"{holder.head.lower_} {holder.lower_} of"
            return token.head.lower_
        token = token.head
    return ""
