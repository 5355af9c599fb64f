"""Algorithm 1 of the paper: from an AMR graph to its elementary statements."""

import re
from collections.abc import Iterator
from dataclasses import replace

from cutline_models.claims import lexicon
from cutline_models.claims.claim import Claim, Topic
from cutline_models.claims.graph import Amr
from cutline_models.claims.nodes import Word, indefinite
from cutline_schemas.verdict import ClaimKind

MAX_CLAIMS = 32

_CORE_ROLES = (":ARG0", ":ARG1", ":ARG2", ":ARG3", ":ARG4")
_PLACE_ROLES = (":location", ":path")


def statements(amr: Amr) -> list[Claim]:
    """The graph's claims, each once, in the order of the caption."""
    claims: dict[tuple[str, str, bool], Claim] = {}
    for node, word in sorted(amr.words.items(), key=lambda item: item[1].span):
        found: list[Claim] = []
        if word.pos == "noun":
            if _is_time_or_location(amr, node):
                found += _spatial_temporal(amr, node)
            else:
                found += _object(amr, node)
            found += _attributes(amr, node)
            found += _prepositional_relations(amr, node)
        elif word.pos == "verb":
            found += _activities_and_relations(amr, node)
        for claim in found:
            claims.setdefault((claim.kind, claim.phrase.lower(), claim.negated), claim)
    return list(claims.values())[:MAX_CLAIMS]


def _object(amr: Amr, node: str) -> Iterator[Claim]:
    """The photo is about X."""
    noun = amr.words[node]
    # "The photo does not show a shark" denies the shark; "police did not catch a shark" does not.
    denied = any(
        role == ":ARG1" and amr.negated(verb) and _lemma(amr, verb) in ("show", "depict", "have")
        for role, verb in amr.parents(node)
    )
    yield _claim("object", [noun], noun.phrase, amr.negated(node) or denied)


def _spatial_temporal(amr: Amr, node: str) -> Iterator[Claim]:
    """The photo is taken in Y."""
    word = amr.words[node]
    preposition = word.preposition
    if word.topic != "time" and preposition.partition(" ")[0] not in lexicon.PLACE_PREPOSITIONS:
        preposition = "at" if word.article == "the" and _is_landmark(word) else "in"
    denials = [verb for _, verb in amr.parents(node) if amr.negated(verb)]
    taken = any(_lemma(amr, verb) in ("take", "shoot", "photograph", "film") for verb in denials)
    # "Nobody marched in Paris" says neither that the photo is of Paris nor that it is not.
    if taken or not denials:
        phrase = f"{preposition} {word.phrase}".strip()
        claim = _claim("spatial_temporal", [word], phrase, taken or amr.negated(node))
        yield claim if word.topic == "time" else replace(claim, topic="place")


def _attributes(amr: Amr, node: str) -> Iterator[Claim]:
    """In the photo, X is Y."""
    noun = amr.words[node]
    if noun.topic == "time":
        return
    neighbours = [child for role, child in amr.children(node) if role == ":mod"]
    neighbours += [p for role, p in amr.parents(node) if role in (":domain", ":ARG0", ":ARG1")]
    for neighbour in neighbours:
        adjective = amr.words.get(neighbour)
        if adjective and adjective.pos == "adjective":
            article = indefinite(adjective.text) if noun.article in ("a", "an") else noun.article
            phrase = f"{article} {adjective.text} {noun.text}".strip()
            negated = amr.negated(neighbour) or amr.negated(node)
            yield _claim("attribute", [noun, adjective], phrase, negated)


def _prepositional_relations(amr: Amr, node: str) -> Iterator[Claim]:
    """The photo is about X on, under or with Z. The paper calls such a predicate a pronoun."""
    noun = amr.words[node]
    for role, child in _nouns(amr, node):
        other = amr.words[child]
        if role != ":mod" and _is_spatial(other) and noun.span < other.span:
            preposition = other.preposition.replace("without", "with")
            phrase = f"{noun.phrase} {preposition} {other.phrase}"
            yield _claim("relation", [noun, other], phrase, amr.negated(node) or amr.negated(child))


def _activities_and_relations(amr: Amr, node: str) -> Iterator[Claim]:
    """The photo is about X doing Y, or about X doing Y to Z.

    The paper drops a verb with three or more nouns. Here its first two roles are kept.
    """
    verb = amr.words[node]
    by_role: dict[str, list[str]] = {}
    for role, child in _nouns(amr, node):
        by_role.setdefault(role, []).append(child)
    roles = [role for role in _CORE_ROLES if role in by_role]
    if not roles or (verb.lemma in ("show", "take") and verb.passive and ":ARG0" not in roles):
        return
    subjects = by_role[roles[0]]
    doers = [amr.words[subject] for subject in subjects]
    objects = (
        [child for child in by_role[roles[1]] if amr.words[child] not in doers] if roles[1:] else []
    )
    # "Police want" and "a soldier shooting" are not what "want a law" and "shot him" say.
    cut_short = verb.complemented and doers[0].span < verb.span and not verb.passive
    if not objects and (verb.lemma == "show" or cut_short):
        return
    if not objects and doers[0].span < verb.span:
        places = (child for _, child in _nouns(amr, node) if _is_spatial(amr.words[child]))
        objects = [child for child in places if child not in subjects][:1]
    for subject, doer in zip(subjects, doers, strict=True):
        negated = amr.negated(node) or amr.negated(subject)
        done_to = verb.passive and roles[0] != ":ARG0"
        doing = f"being {verb.text}" if done_to else lexicon.gerund(verb.lemma)
        doing = f"{doing} {verb.preposition}".strip()
        if not objects:
            unstated = roles[0] != ":ARG0" and not verb.passive and verb.span < doer.span
            phrase = f"someone {doing} {doer.phrase}" if unstated else f"{doer.phrase} {doing}"
            yield _claim("activity", [doer, verb], phrase, negated)
        for target in objects:
            other = amr.words[target]
            link = other.preposition.replace("without", "with") if other.span > verb.span else ""
            phrase = " ".join(f"{doer.phrase} {doing} {link} {other.phrase}".split())
            yield _claim("relation", [doer, verb, other], phrase, negated or amr.negated(target))


def _is_time_or_location(amr: Amr, node: str) -> bool:
    word = amr.words[node]
    located = word.topic != "person" and any(role in _PLACE_ROLES for role, _ in amr.parents(node))
    return word.topic in ("time", "place") or located


def _is_landmark(place: Word) -> bool:
    """One is at the Rio Grande or the Louvre, but in the Netherlands or the UK."""
    return not re.search(r"s$|^[A-Z.]+$|Kingdom|Republic|East|West|North|South", place.text)


def _is_spatial(noun: Word) -> bool:
    """Whether the noun is placed beside something, as in "on a sofa" but not "in France"."""
    preposition = noun.preposition.partition(" ")[0]
    return preposition in lexicon.SPATIAL_PREPOSITIONS and noun.topic != "place"


def _nouns(amr: Amr, node: str) -> Iterator[tuple[str, str]]:
    for role, child in amr.children(node):
        word = amr.words.get(child)
        if word and word.pos == "noun" and word.topic != "time" and word != amr.words[node]:
            yield role, child


def _lemma(amr: Amr, node: str) -> str:
    return amr.words[node].lemma if node in amr.words else ""


def _name_topic(word: Word) -> Topic:
    """spaCy often takes "the Rio Grande" or "at Anfield" for a company, or for no name at all."""
    placed = word.article == "the" or word.preposition in lexicon.PLACE_PREPOSITIONS
    proper = word.pos == "noun" and word.topic != "time" and word.text[0].isupper()
    return "place" if placed and proper else word.topic


def _claim(kind: ClaimKind, words: list[Word], phrase: str, negated: bool) -> Claim:
    span = (min(word.span[0] for word in words), max(word.span[1] for word in words))
    terms = tuple(word.lemma for word in words)
    names = frozenset(topic for topic in map(_name_topic, words) if topic != "thing")
    return Claim(kind, words[0].topic, terms, phrase, negated, span, names)
