"""The address guard, which keeps a stranger's URL from reaching a private network."""

from fnmatch import fnmatchcase
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")


def is_public(address: str) -> bool:
    """An IPv6 address that wraps an IPv4 one is judged by what it wraps.

    >>> is_public("::ffff:127.0.0.1")
    False
    """
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        translated = IPv4Address(int(parsed) & 0xFFFFFFFF) if parsed in _NAT64 else None
        if wrapped := parsed.ipv4_mapped or parsed.sixtofour or translated:
            return is_public(str(wrapped))
        return parsed.is_global and parsed in _GLOBAL_UNICAST
    return parsed.is_global and not parsed.is_multicast and parsed not in _PROTOCOL_ASSIGNMENTS


def own_host(url: URL, own_hosts: list[str]) -> str | None:
    """The operator's entry that covers the URL.

    >>> own_host(URL("https://a.cdn.example/1.jpg"), ["*.cdn.example"])
    '*.cdn.example'
    """
    if url.scheme == "s3":
        names = [f"s3://{url.host}"]
    else:
        names = [f"{url.host}", f"{url.host}:{url.port}"]
    for entry in own_hosts:
        pattern = entry.lower().removeprefix("https://").removeprefix("http://").rstrip("/")
        bucket = pattern.startswith("s3://")
        if bucket == (url.scheme == "s3") and any(fnmatchcase(name, pattern) for name in names):
            return entry
    return None
