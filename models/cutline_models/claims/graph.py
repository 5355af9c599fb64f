"""A caption's AMR graph, with its nodes tied to the caption's words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

import penman
from spacy.tokens import Doc

from cutline_models.claims.nodes import Word

_CONJUNCTIONS = ("and", "or")


class Amr:
    def __init__(self, graph: penman.Graph, words: Mapping[str, Word], parser: str) -> None:
        self.graph = graph
        self.words = words
        """By variable. A node that no word of the caption stands behind makes no claim."""
        self.parser = parser
        self._concepts = {node: concept for node, _, concept in graph.instances()}
        self._negated = {node for node, *_ in graph.attributes(role=":polarity", target="-")}
        self._children: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._parents: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for source, role, target in graph.edges():
            self._children[source].append((role, target))
        for source in list(self._children):
            if self._concepts[source] not in _CONJUNCTIONS:
                for role, target in self.children(source):
                    self._parents[target].append((role, source))

    def children(self, node: str) -> Iterator[tuple[str, str]]:
        """Roles and their nodes, with each member of "A and B" in the place of the "and"."""
        for role, target in self._children.get(node, []):
            for member in self._members(target, {node}):
                yield role, member

    def parents(self, node: str) -> list[tuple[str, str]]:
        return self._parents.get(node, [])

    def negated(self, node: str) -> bool:
        return node in self._negated

    def _members(self, node: str, seen: set[str]) -> Iterator[str]:
        if self._concepts[node] not in _CONJUNCTIONS:
            yield node
            return
        for role, target in self._children.get(node, []):
            if role.startswith(":op") and target not in seen:
                yield from self._members(target, seen | {node})


class Parser(Protocol):
    def parse(self, docs: Sequence[Doc]) -> list[Amr]: ...
