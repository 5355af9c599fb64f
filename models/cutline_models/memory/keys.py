"""The hashes under which posts, authors and archive entries are kept, and that outlast them."""

from typing import Literal

from cutline_models.memory.uses import digest

FILES = "files"
"""The source of the archive entries that come from the operator's own files of posts."""


def key_of(kind: Literal["post", "author"], name: str) -> str:
    return digest(kind, name)


def archive_prefix(source: str | None) -> str:
    """Keeps each source's ids apart from the platform's, and from other sources'."""
    return f"{digest('source', source or FILES)[:12]}:"


def entry_key(source: str | None, entry_id: str) -> str:
    return archive_prefix(source) + key_of("post", entry_id)


def id_key(key: str) -> str:
    """The hash of the id alone, whether the key is a post's or an entry's."""
    return key.rpartition(":")[2]
