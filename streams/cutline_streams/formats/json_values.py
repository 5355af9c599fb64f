"""Cuts a file of JSON into its events: JSON Lines, an array, or objects over several lines.

It only matches brackets, so an event that is broken spoils no other, and keeps its bytes and line.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from cutline_models.errors import BadInput
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.tables import FENCE

_TO_BRACKET = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+([\[\]{}])')
_GAP = re.compile(r"[\s,\x1a\x1e]*")
_ARRAY = re.compile(r"\[\s*(?:[{\]]|$)")
_ITEM = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"|[^,\]])++')
_GOES_ON = re.compile(r'\s*(?:["\]},]|\{?\s*$)')


def json_values(lines: Iterable[str], folder: Path) -> Iterator[Input]:
    """
    >>> [each.value for each in json_values(['[{"a": "]"},', ' {"b":', '  2}]'], Path())]
    [b'{"a": "]"}', b'{"b":  2}']
    """
    parts: list[str] = []
    depth = first_line = first_indent = number = 0
    in_array, may_be_array = False, True

    def event(text: str, line: int, problem: BadInput | None = None) -> Input:
        value = text.strip().encode(errors="surrogateescape")
        return Input(value, line=line, folder=folder, problem=problem)

    for number, line in enumerate(lines, 1):
        indent, at = len(line) - len(line.lstrip()), 0
        if depth and indent <= first_indent and not _GOES_ON.match(line):
            yield event("".join(parts), first_line)  # It was never closed.
            depth = 0
        if FENCE.fullmatch(line) or line.startswith(("#", "//"), indent):
            continue
        while at < len(line):
            if depth:
                start = at
                while depth and (found := _TO_BRACKET.match(line, at)):
                    depth, at = depth + (1 if found[1] in "[{" else -1), found.end()
                at = len(line) if depth else at
                parts.append(line[start:at])
                if not depth:
                    yield event("".join(parts), first_line)
            elif (at := _end(_GAP, line, at)) == len(line):
                break
            elif line[at] == "{" or (in_array and line[at] == "["):
                parts, depth, first_line, first_indent = [line[at]], 1, number, indent
                at, may_be_array = at + 1, in_array
            elif line[at] == "]" if in_array else may_be_array and _ARRAY.match(line, at):
                in_array, at = not in_array, at + 1
            else:
                start, at = at, _end(_ITEM, line, at) if in_array else len(line)
                yield event(line[start:at], number)
    if depth:
        yield event("".join(parts), first_line)
    elif in_array:
        yield event("", number, BadInput("invalid_json", "the file ends before its array does"))


def _end(pattern: re.Pattern[str], line: str, at: int) -> int:
    found = pattern.match(line, at)
    return found.end() if found else len(line)
