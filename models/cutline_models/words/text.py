"""Edited text that can point back into what the author wrote."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import regex

from cutline_schemas.verdict import Span

Pattern = regex.Pattern[str]


@dataclass(frozen=True)
class Text:
    """Edited text that knows where in the post each of its characters came from."""

    value: str
    origins: tuple[Span, ...]

    @classmethod
    def of(cls, original: str) -> "Text":
        return cls(original, tuple(enumerate(range(1, len(original) + 1))))

    @classmethod
    def joined(cls, parts: Iterable["Text"]) -> "Text":
        parts = list(parts)
        origins = chain.from_iterable(part.origins for part in parts)
        return cls("".join(part.value for part in parts), tuple(origins))

    def span(self, start: int, end: int) -> Span:
        """The range of the post's own text behind `value[start:end]`."""
        return self.origins[start][0], self.origins[end - 1][1]

    def cut(self, start: int, end: int) -> "Text":
        return Text(self.value[start:end], self.origins[start:end])

    def translate(self, new: Callable[[str], str]) -> "Text":
        """Replace each character. `new` is called once for each distinct one."""
        table = {character: new(character) for character in set(self.value)}
        value = self.value.translate(str.maketrans(table))
        if all(len(each) == 1 for each in table.values()):
            return Text(value, self.origins)
        pairs = zip(self.value, self.origins, strict=True)
        return Text(value, tuple(origin for old, origin in pairs for _ in table[old]))

    def replace(self, pattern: Pattern, new: str | Callable[[str], str]) -> "Text":
        """Replace each match. One that keeps its length keeps each character's origin."""
        parts: list[str] = []
        origins: list[Span] = []
        done = 0
        for match in pattern.finditer(self.value):
            start, end = match.span()
            replacement = new if isinstance(new, str) else new(match[0])
            parts += self.value[done:start], replacement
            if len(replacement) == end - start:
                origins += self.origins[done:end]
            else:
                origins += self.origins[done:start]
                origins += [self.span(start, max(end, start + 1))] * len(replacement)
            done = end
        if not parts:
            return self
        return Text("".join(parts) + self.value[done:], (*origins, *self.origins[done:]))

    def rework(self, pattern: Pattern, edit: Callable[["Text"], "Text"]) -> "Text":
        """Edit each match on its own."""
        parts: list[Text] = []
        done = 0
        for match in pattern.finditer(self.value):
            parts += self.cut(done, match.start()), edit(self.cut(*match.span()))
            done = match.end()
        return Text.joined([*parts, self.cut(done, len(self.value))]) if parts else self
