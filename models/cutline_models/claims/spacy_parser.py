"""The default AMR parser: a graph built by rule from spaCy's parse and entities.

It gives the part of AMR that Algorithm 1 reads. Verbs get the first PropBank sense, with the
doer as :ARG0 and the done-to as :ARG1 in the active and the passive alike.
"""

import re
from collections.abc import Iterator, Sequence

import penman
from spacy.tokens import Doc, Token

from cutline_models.claims import lexicon
from cutline_models.claims.graph import Amr
from cutline_models.claims.nodes import is_passive, word
from cutline_models.claims.syntax import NAMES

_ENTITY_CONCEPTS = {"person": "person", "place": "location", "time": "date-entity", "name": "thing"}
_NODES = ("NOUN", "PROPN", "PRON", "VERB", "ADJ")
_SUBJECTS = ("nsubj", "nsubjpass")


class SpacyParser:
    def parse(self, docs: Sequence[Doc]) -> list[Amr]:
        return [_Builder(doc).build() for doc in docs]


class _Builder:
    def __init__(self, doc: Doc) -> None:
        self._doc = doc
        self._words = {token.i: word(token) for token in doc}
        self._triples: dict[tuple[str, str, str], None] = {}

    def build(self) -> Amr:
        nodes = [token for token in self._doc if self._is_node(token)]
        self._add("root", ":instance", "multi-sentence")
        for token in nodes:
            self._concept(token)
        for token in self._doc:
            if token.lemma_ == "be" and token.dep_ not in ("aux", "auxpass"):
                self._copula(token)
            elif token.pos_ == "VERB" and token.dep_ != "amod":
                self._predicate(token)
            elif self._is_node(token):
                self._modifiers(token)
        self._connect(nodes)
        words = {_variable(token): self._words[token.i] for token in nodes}
        return Amr(penman.Graph(list(self._triples), top="root"), words, "spacy")

    def _is_node(self, token: Token) -> bool:
        if token.lemma_ == "be" or token.tag_ in ("WDT", "WP", "EX"):
            return False
        return token.pos_ in _NODES or self._words[token.i].pos != "other"

    def _concept(self, token: Token) -> None:
        node, topic = _variable(token), self._words[token.i].topic
        concept = re.sub(r"\W+", "-", token.lemma_.lower()).strip("-") or "thing"
        if topic != "thing":
            self._add(node, ":instance", _ENTITY_CONCEPTS[topic])
            self._add(node, ":name", f"{node}n")
            self._add(f"{node}n", ":instance", "name")
            for number, part in enumerate(re.findall(r"\w+", token.text), 1):
                self._add(f"{node}n", f":op{number}", f'"{part}"')
        else:
            self._add(node, ":instance", f"{concept}-01" if token.pos_ == "VERB" else concept)
        if _is_negated(token):
            self._add(node, ":polarity", "-")

    def _predicate(self, verb: Token) -> None:
        passive = is_passive(verb)
        for subject in _subjects(verb):
            self._link(verb, ":ARG1" if passive else ":ARG0", subject)
        for child in verb.children:
            if child.dep_ == "dobj":
                self._link(verb, ":ARG2" if passive else ":ARG1", _antecedent(child))
            elif child.dep_ in ("dative", "oprd"):
                self._link(verb, ":ARG2", child)
            elif child.dep_ in ("xcomp", "ccomp"):
                self._link(verb, ":ARG3", child)
        self._modifiers(verb)

    def _copula(self, be: Token) -> None:
        """AMR has no "be": the complement takes the subject as its :domain."""
        negated = _is_negated(be)
        subjects = list(_subjects(be))
        for child in be.children:
            complements = [child] if child.dep_ in ("acomp", "attr") else []
            for complement in complements:
                for subject in subjects:
                    for member in _conjuncts(complement):
                        self._link(member, ":domain", subject)
            if child.dep_ == "prep":
                complements = list(_objects(child))
                for holder in subjects or [c for c in be.children if c.dep_ == "attr"]:
                    self._phrase(holder, child)
            for complement in complements:
                for member in _conjuncts(complement):
                    if negated and self._is_node(member):
                        self._add(_variable(member), ":polarity", "-")

    def _modifiers(self, head: Token) -> None:
        for child in head.children:
            if child.dep_ in ("prep", "agent"):
                self._phrase(head, child)
            elif child.dep_ == "poss":
                self._link(head, ":poss", child)
            elif self._words[child.i].topic == "time" and child.dep_ not in _SUBJECTS:
                self._link(head, ":time", child)
            elif child.dep_ == "appos" and _named(head) == child:
                self._add_edge(child, ":mod", head)
            elif child.dep_ in ("amod", "compound", "nmod", "appos"):
                self._link(head, ":mod", child)

    def _phrase(self, head: Token, preposition: Token) -> None:
        for target in _objects(preposition):
            said = self._words[target.i]
            place = said.lemma.rpartition(" ")[2] in lexicon.PLACE_NOUNS or said.topic == "place"
            if said.topic == "time":
                role = ":time"
            elif preposition.lower_ == "by" and head.pos_ == "VERB" and is_passive(head):
                role = ":ARG0"
            elif place and preposition.lower_ in lexicon.PLACE_PREPOSITIONS:
                role = ":location"
            elif preposition.lower_ == "of":
                role = ":poss"  # A role that ends in "-of" would be an inverted one.
            else:
                role = ":prep-" + (preposition.lower_ if preposition.is_alpha else "with")
            self._link(head, role, target)

    def _link(self, source: Token, role: str, target: Token) -> None:
        """Add an edge to `target`, or to an "and" node over it and its conjuncts."""
        members = [_named(_counted(member)) for member in _conjuncts(target)]
        members = [member for member in members if self._is_node(member)]
        if len(members) == 1:
            self._add_edge(source, role, members[0])
        elif members and self._is_node(source):
            conjunction = f"{_variable(target)}c"
            self._add(conjunction, ":instance", "and")
            self._add(_variable(source), role, conjunction)
            for number, member in enumerate(members, 1):
                self._add(conjunction, f":op{number}", _variable(member))

    def _add_edge(self, source: Token, role: str, target: Token) -> None:
        if source != target and self._is_node(source) and self._is_node(target):
            self._add(_variable(source), role, _variable(target))

    def _connect(self, nodes: list[Token]) -> None:
        """Hang each separate clause or fragment on the root, which makes the graph whole."""
        neighbours: dict[str, set[str]] = {}
        variables = {source for source, _, _ in self._triples}
        for source, role, target in self._triples:
            if role != ":instance" and target in variables:
                neighbours.setdefault(source, set()).add(target)
                neighbours.setdefault(target, set()).add(source)
        reached: set[str] = set()
        clauses = 0
        for token in sorted(nodes, key=lambda token: sum(1 for _ in token.ancestors)):
            if _variable(token) not in reached:
                clauses += 1
                self._add("root", f":snt{clauses}", _variable(token))
                frontier = {_variable(token)}
                while frontier:
                    reached |= frontier
                    frontier = {n for node in frontier for n in neighbours.get(node, ())} - reached

    def _add(self, source: str, role: str, target: str) -> None:
        self._triples[source, role, target] = None


def _variable(token: Token) -> str:
    return f"w{token.i}"


def _conjuncts(token: Token) -> list[Token]:
    members = [token]
    for member in members:
        members += [child for child in member.rights if child.dep_ == "conj"]
    return members


def _objects(preposition: Token) -> Iterator[Token]:
    """The object of "in X", and also of "in front of X" and "out of X"."""
    for child in preposition.children:
        inner = [grandchild for grandchild in child.children if grandchild.lower_ == "of"]
        if child.dep_ == "prep":
            yield from _objects(child)
        elif child.lower_ in ("front", "top") and inner:
            yield from _objects(inner[0])
        elif child.dep_ == "pobj":
            yield child


def _subjects(verb: Token) -> Iterator[Token]:
    """A verb's own subject, or the one that it shares with what it depends on."""
    own = [child for child in verb.children if child.dep_ in _SUBJECTS]
    if own:
        yield from map(_antecedent, own)
    elif verb.dep_ in ("acl", "relcl"):
        yield verb.head
    elif verb.dep_ in ("conj", "xcomp", "advcl") and verb.head.pos_ in ("VERB", "AUX"):
        controller = [child for child in verb.head.children if child.dep_ == "dobj"]
        yield from controller if verb.dep_ == "xcomp" and controller else _subjects(verb.head)
    elif verb.dep_ == "pcomp" and verb.head.head.pos_ == "VERB":
        yield from _subjects(verb.head.head)


def _antecedent(token: Token) -> Token:
    """Who is meant in "the man who ran" and in "the man said he ran"."""
    clause = token.head
    if token.tag_ in ("WDT", "WP") and clause.dep_ == "relcl":
        return clause.head
    if token.lower_ in ("he", "she", "they") and token.dep_ in _SUBJECTS and clause.dep_ == "ccomp":
        return next(_subjects(clause.head), token)
    return token


def _counted(token: Token) -> Token:
    """In "dozens of boats", the boats are the participant."""
    if token.like_num or token.lemma_.lower() in lexicon.EMPTY_NOUNS:
        counted = (noun for of in token.rights if of.lower_ == "of" for noun in _objects(of))
        return next(counted, token)
    return token


def _named(token: Token) -> Token:
    """In "the mayor, Anne Hidalgo", the name is the participant and the noun describes it."""
    if token.ent_type_ in NAMES:
        return token
    names = (c for c in token.children if c.dep_ == "appos" and c.ent_type_ in ("PERSON", "ORG"))
    return next(names, token)


def _is_negated(token: Token) -> bool:
    for child in token.children:
        if child.lower_ in lexicon.NEGATORS and child.dep_ in ("neg", "det", "preconj", "advmod"):
            following = token.doc[child.i + 1 : child.i + 2].text.lower()
            return following not in ("only", "just")
        if child.lower_ == "longer" and any(word.lower_ == "no" for word in child.children):
            return True
    if token.dep_ in ("pobj", "pcomp"):
        before = token.doc[max(token.head.i - 1, 0)]
        return token.head.lower_ == "without" or (
            before.lower_ == "not" and before.head == token.head
        )
    if token.dep_ == "conj" and not any(child.dep_ in (*_SUBJECTS, "det") for child in token.lefts):
        joined = any(child.lower_ in ("or", "nor") for child in token.head.children)
        return joined and _is_negated(token.head)
    if token.dep_ == "xcomp":
        return token.head.lemma_ in ("fail", "refuse") or _is_negated(token.head)
    nobody = ("nobody", "none", "nothing")
    return token.pos_ == "VERB" and any(
        child.dep_ in _SUBJECTS
        and (child.lower_ in nobody or (child.lower_ == "one" and _is_negated(child)))
        for child in token.children
    )
