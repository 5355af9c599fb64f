"""Ties the nodes of a graph from elsewhere, such as amrlib's, to the caption's words."""

import calendar
import re

import penman
from spacy.tokens import Doc, Token

from cutline_models.claims.nodes import Word, word

_STRUCTURAL = frozenset("name and or multi-sentence amr-unknown person thing".split())


def align(graph: penman.Graph, doc: Doc) -> dict[str, Word]:
    """The word behind each node that has one."""
    tokens: dict[str, Token] = {}
    taken: set[tuple[int, str]] = set()
    for node, _, concept in graph.instances():
        key = _spelling(graph, node, str(concept))
        ranked = [(_likeness(key, token), (token.i, key) not in taken, -token.i) for token in doc]
        if key and ranked and (best := max(ranked))[0]:
            tokens[node] = doc[-best[2]]
            taken.add((-best[2], key))
    # AMR writes "a teacher" as a person who teaches, and "the mayor" as a person with that role.
    for source, role, target in graph.edges():
        if target not in tokens and role in (":ARG0", ":ARG1"):
            roles = [edge.target for edge in graph.edges(source) if edge.role in (":ARG2", ":ARG3")]
            for lender in [source] if source in tokens else roles:
                if lender in tokens and tokens[lender].pos_ in ("NOUN", "PROPN"):
                    tokens.setdefault(target, tokens[lender])
    return {node: word(token) for node, token in tokens.items()}


def is_content(concept: str) -> bool:
    """Whether a word of the caption should stand behind a node of this concept."""
    return concept not in _STRUCTURAL and not concept.endswith(("-91", "-entity", "-quantity"))


def _spelling(graph: penman.Graph, node: str, concept: str) -> str:
    """A word that the caption should have if the node belongs to it."""
    for _, _, name in graph.edges(node, ":name"):
        parts = [str(part).strip('"') for _, _, part in graph.attributes(name)]
        return max(parts, key=len, default="").lower()
    if concept == "date-entity":
        for _, role, value in graph.attributes(node):
            if role == ":year":
                return str(value)
            if role == ":month" and str(value) in map(str, range(1, 13)):
                return calendar.month_abbr[int(str(value))].lower()
    if concept == "person" or is_content(concept):
        return concept.partition("-")[0].lower()
    return ""


def _likeness(key: str, token: Token) -> int:
    parts = re.findall(r"\w+", f"{token.lower_} {token.lemma_.lower()}")
    if key in parts or (key == "person" and "people" in parts):
        return 2
    if key == "child" and {"kid", "kids"} & set(parts):
        return 2
    stem = max(len(key) - 2, min(len(key), 4), 3)
    return int(len(key) >= stem and any(part.startswith(key[:stem]) for part in parts))
