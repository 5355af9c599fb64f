"""Sends each notice to a Slack incoming webhook.

A user's words go only into `plain_text` objects, in which Slack reads no mention, link or markup.
"""

import html
from typing import Any
from urllib.parse import quote

from yarl import URL

from cutline_streams.platforms.forward.destination import (
    Destination,
    Notice,
    Receipt,
    clip,
    headline,
)
from cutline_streams.platforms.service import Service, required
from cutline_streams.platforms.settings import ForwardSettings

Block = dict[str, Any]

_LISTED = 5
_LONGEST = 590
"""An escape has up to 5 characters, and Slack takes 3,000 in a text object."""


class Slack(Destination):
    name = "slack"
    most = 1000

    def __init__(self, service: Service, settings: ForwardSettings) -> None:
        super().__init__(service, settings)
        self._url = URL(*required(settings, "Slack", "slack_url"), encoded=True)

    async def report(self, notice: Notice) -> dict[str, Receipt]:
        first = notice.alerts[0]
        words = [first.post.text or first.post.link_title or "", first.explanation]
        links = [_link(alert.post.url, "Post") for alert in notice.alerts[:_LISTED]]
        await self._send(notice, words[:1] if notice.earlier else words, links)
        return {alert.id: {} for alert in notice.alerts}

    async def retract(self, notice: Notice) -> None:
        posts = [each.post_id for each, _ in notice.retractions[:_LISTED]]
        await self._send(notice, ["\n".join(f"Post {post}" for post in posts)], [])

    async def _send(self, notice: Notice, words: list[str], links: list[str | None]) -> None:
        title = f"Cutline: {headline(notice)}"
        blocks: list[Block] = [
            {"type": "section", "text": {"type": "mrkdwn", "text": f"*{title}*"}},
            *({"type": "section", "text": _plain(each)} for each in words if each.strip()),
        ]
        footer = [_plain(f"Case {notice.case_id}")]
        for link in filter(None, [_link(self.case_url(notice), "Review"), *links]):
            footer.append({"type": "mrkdwn", "text": link, "verbatim": True})
        blocks.append({"type": "context", "elements": footer})
        message = {"text": title, "blocks": blocks, "unfurl_links": False, "unfurl_media": False}
        answer = await self.service.request("POST", self._url, json=message)
        self.service.pause(1)  # Slack allows a message a second.
        answer.accepted()


def _plain(text: str) -> Block:
    escaped = html.escape(clip(text, _LONGEST), quote=False)
    return {"type": "plain_text", "text": escaped, "emoji": False}


def _link(address: str | None, label: str) -> str | None:
    """The label names the host, since a post from another server chooses its own address."""
    try:
        url = URL(address or "")
    except ValueError:
        return None
    host = url.raw_host or ""
    target = html.escape(quote(str(url), safe="%/:?#[]=&@+,;"), quote=False)
    if url.scheme not in ("http", "https") or not host or len(target) > 2000:
        return None
    return f"<{target}|{label} on {quote(host)[:255]}>"
