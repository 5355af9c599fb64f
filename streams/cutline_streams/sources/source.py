"""One source with its options, and the file that lists the sources to follow."""

import os
import re
import shlex
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, PositiveFloat, ValidationError

from cutline_models.errors import SetupError
from cutline_models.memory.uses import digest
from cutline_streams.fetch.settings import FetchSettings
from cutline_streams.formats.settings import FormatSettings
from cutline_streams.sources import values
from cutline_streams.sources.names import host_of, is_web, source_name, without_credentials
from cutline_streams.sources.posts import PostReader
from cutline_streams.sources.settings import ReadingSettings, SourceOptions

EXAMPLE_LIST = Path(__file__).with_name("example-feeds.txt")

_OPTIONS = {
    "name": "source_name",
    "kind": "source_kind",
    "header": "source_header",
    "every": "poll_minutes",
    "input-format": "input_format",
    "field-map": "field_map",
}
_DATA_COMMONS = "://storage.googleapis.com/datacommons-feeds/"


class Source(SourceOptions, ReadingSettings, FormatSettings, FetchSettings):
    address: str = Field(repr=False)
    """A URL, a path, or - for standard input."""
    poll_minutes: PositiveFloat = 15

    @classmethod
    def of(cls, address: str, settings: BaseModel, **options: Any) -> Self:
        fields = {name: value for name, value in settings if name in cls.model_fields}
        source = cls(address=address, **{**fields, **options})
        if _DATA_COMMONS in address:
            source.source_kind = "open"
        if source.field_map and source.input_format == "cutline":
            source.input_format = "mapping"
        try:
            if source.is_remote and not host_of(address):
                raise ValueError
        except ValueError:
            raise SetupError("The source's address is not a valid URL") from None
        if not (source.is_remote or address == "-" or Path(address).exists()):
            shown = "The source" if "://" in address else address.partition("?")[0]
            raise SetupError(f"{shown} is neither an http or https URL, nor a file or folder")
        PostReader(source)
        return source

    @property
    def is_remote(self) -> bool:
        return is_web(self.address)

    @property
    def name(self) -> str:
        return self.source_name or source_name(self.address)

    @property
    def only_reviews(self) -> bool:
        return self.source_kind in ("fact-checks", "open")

    @property
    def reading(self) -> str:
        """Changes with any option that gives another result from the same document."""
        names = {"source_kind", "fact_checkers", "input_format", "field_map", "max_source_pages"}
        return digest(source_name(self.address), self.model_dump(include=names))

    def headers_for(self, url: str) -> dict[str, str]:
        if not self.source_header or _origin(url) != _origin(self.address):
            return {}
        name, _, value = self.source_header.get_secret_value().partition(":")
        return {name: value.strip()}

    def accepts(self, review_url: str | None) -> bool:
        return self.source_kind != "open" or is_fact_checker(review_url, self.fact_checkers)


def is_fact_checker(url: str | None, more: list[str]) -> bool:
    """Whether a page is on a known fact-checker's site.

    >>> [is_fact_checker(f"https://{host}/a", []) for host in ("factual.afp.com", "notafp.com")]
    [True, False]
    """
    host = f".{host_of(url)}"
    added = [site.lower().removeprefix("www.").removeprefix("*.") for site in more]
    return "*" in more or host.endswith(tuple(f".{site}" for site in [*_fact_checkers(), *added]))


def read_list(path: Path, settings: BaseModel) -> list[Source]:
    """One source a line, with its options after it. Paths are relative to the list."""
    sources: dict[str, Source] = {}
    for number, line in enumerate(values.decoded(path.read_bytes()).splitlines(), 1):
        try:
            if words := _words(line):
                source = _listed(words, path.parent, settings)
                if sources.setdefault(source.name, source).address != source.address:
                    raise ValueError(f"an earlier source is also called {source.name}; add name=")
        except (ValueError, SetupError) as error:
            raise SetupError(f"{path}, line {number}: {_reason(error)}") from None
    if not sources:
        raise SetupError(f"{path} lists no source")
    return list(sources.values())


def _listed(words: list[str], folder: Path, settings: BaseModel) -> Source:
    address, options = words[0], {}
    for word in words[1:]:
        name, _, value = word.partition("=")
        if name not in _OPTIONS or not value:
            raise ValueError(f"after the address come options as NAME=VALUE: {', '.join(_OPTIONS)}")
        options[_OPTIONS[name]] = value
    address = address if "://" in address else str(folder / address)
    return Source.of(address, settings, **{"source_name": None, "source_header": None, **options})


def _words(line: str) -> list[str]:
    """Split as a shell does, except that backslashes stay, and so does a # inside a word."""
    lexer = shlex.shlex(re.sub(r"(^|\s)#(\s.*|$)|^\s*#.*", "", line), posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    lexer.whitespace += "\xa0"
    return [re.sub(r"\$\{(\w+)\}", _variable, word) for word in lexer]


def _variable(match: re.Match[str]) -> str:
    if match[1] not in os.environ:
        raise ValueError(f"the variable {match[1]} is not set")
    return os.environ[match[1]].strip()


def _reason(error: Exception) -> str:
    """Without the value, which may be a secret."""
    if not isinstance(error, ValidationError):
        return str(error)
    problem = error.errors()[0]
    option = {field: name for name, field in _OPTIONS.items()}.get(str(problem["loc"][0]))
    return f"{option}: {problem['msg'].removeprefix('Value error, ')}"


def _origin(url: str) -> list[str]:
    return re.split("[/?#]", without_credentials(url).lower())[:3]


@cache
def _fact_checkers() -> list[str]:
    text = files(__package__).joinpath("fact-checkers.txt").read_text("utf-8")
    return [site for line in text.splitlines() for site in line.partition("#")[0].split()]
