"""Recognises Mastodon's direct messages, also in events that cannot be parsed."""

import re

# A streaming event holds its status as a string, so the quotes may be escaped.
_VISIBILITY = re.compile(rb'"visibility\\?"\s*:\s*\\?"(\w+)\\?"')
_STATUS = re.compile(
    rb'"event"\s*:\s*"(?:update|status\.|conversation|notification|report\.)'
    rb'|"(?:spoiler_text|in_reply_to_account_id|media_attachments)\\?"'
)


def may_be_direct(event: bytes) -> bool:
    """Whether an event has a direct message, or a status that is cut off before its visibility.

    >>> may_be_direct(b'{"event": "status.created", "object": {"content": "Our secr')
    True
    >>> may_be_direct(b'{"event": "status.created", "object": {"visibility": "public", "cont')
    False
    """
    stated = _VISIBILITY.findall(event)
    return b"direct" in stated if stated else bool(_STATUS.search(event))
