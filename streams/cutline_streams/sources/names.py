"""Names for sources and addresses that hold no secret, and that outlast a change of key."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from cutline_models.memory.uses import digest

# Keys, and the parts of a signed link. AP's `qt` and `et` change with each request.
_CREDENTIAL = re.compile(
    r"(?i)(x-amz-[^=]*|x-goog-[^=]*|[^=]*(api[-_]?key|access_?key(id)?|secret|password|signature)"
    r"|(access_|auth_)?token|key-pair-id|sig|expires|policy|qt|et)="
)
_LOGIN = re.compile(r"^(\w+://)[^/?#]*@")


def is_web(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def without_credentials(address: str) -> str:
    """Without its login, keys and signature.

    >>> without_credentials("https://me:pw@wire.example/a.jpg?size=2&Signature=x&apikey=y")
    'https://wire.example/a.jpg?size=2'
    """
    if not is_web(address):
        return address
    address, mark, fragment = _LOGIN.sub(r"\1", address).partition("#")
    address, _, query = address.partition("?")
    query = "&".join(pair for pair in query.split("&") if not _CREDENTIAL.match(pair))
    return address + "?" * bool(query) + query + mark + fragment


def has_login(address: str) -> bool:
    return bool(_LOGIN.match(address))


def source_name(source: str) -> str:
    """What a source is called in the memory, logs and metrics. A name stays as it is.

    A query may hold a secret under any name, so only its hash is shown.

    >>> source_name("https://wire.example/feed?apikey=1") == "https://wire.example/feed"
    True
    >>> source_name("https://wire.example/feed?topic=world")[:-8]
    'https://wire.example/feed#'
    """
    if not is_web(source):
        return str(Path(source).resolve()) if Path(source).exists() else source
    address, _, query = without_credentials(source).partition("?")
    query = re.sub(r"(?i)(^|&)(key|auth)=[^&]*", "", query)
    return f"{address}#{digest(query)[:8]}" if query else address


def host_of(address: str | None) -> str | None:
    """Stands in for a publisher that gives no name.

    >>> host_of("https://www.wire.example:8080/a")
    'wire.example'
    """
    host = urlsplit(address).hostname if address else None
    return host.removeprefix("www.") if host else None
