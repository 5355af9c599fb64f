"""Reports Bluesky posts to Ozone: one report for a notice, and the case's tag on each post."""

import base64
import re
from dataclasses import replace
from typing import Any

from yarl import URL

from cutline_schemas.verdict import Verdict
from cutline_streams.platforms.forward.destination import Destination, Notice, Receipt
from cutline_streams.platforms.service import Service, required
from cutline_streams.platforms.settings import ForwardSettings

_POST = re.compile(r"at://did:[\w.:%-]+/app\.bsky\.feed\.post/[\w.:~-]+", re.ASCII)


class Ozone(Destination):
    name = "ozone"
    most = 100

    def __init__(self, service: Service, settings: ForwardSettings) -> None:
        super().__init__(service, settings)
        names = "ozone_url", "ozone_did", "ozone_password"
        url, self._did, password = required(settings, "Ozone", *names)
        self._url = URL(url) / "xrpc/tools.ozone.moderation.emitEvent"
        login = base64.b64encode(f"admin:{password}".encode()).decode()
        self._headers = {"Authorization": f"Basic {login}"}

    def fold(self, alert: Verdict) -> str | None:
        return alert.case_id if _POST.fullmatch(alert.post_id) and alert.post.revision else None

    async def report(self, notice: Notice) -> dict[str, Receipt]:
        tag, first = _tag(notice), notice.alerts[0]
        # The tags go first, so that a moderator who opens the report finds the reposts.
        for alert in notice.alerts:
            subject = alert.post_id, alert.post.revision
            await self._emit("modEventTag", alert.id, *subject, add=[tag], remove=[])
        await self._emit(
            "modEventReport",
            first.id,
            first.post_id,
            first.post.revision,
            reportType="com.atproto.moderation.defs#reasonMisleading",
            comment=self.comment(notice, f"Every post of this case has the tag {tag}"),
        )
        return {alert.id: {"cid": alert.post.revision} for alert in notice.alerts}

    async def retract(self, notice: Notice) -> None:
        """The review stays open, since users may have reported the post too."""
        for retraction, receipt in notice.retractions:
            alone = replace(notice, retractions=[(retraction, receipt)])
            about = f"{retraction.verdict_id}-retracted", retraction.post_id, receipt["cid"]
            await self._emit("modEventTag", *about, add=[], remove=[_tag(notice)])
            await self._emit("modEventComment", *about, comment=self.comment(alone, ""))

    async def _emit(self, kind: str, key: str, uri: str, cid: str | None, **event: Any) -> None:
        body = {
            "event": {"$type": f"tools.ozone.moderation.defs#{kind}", **event},
            "subject": {"$type": "com.atproto.repo.strongRef", "uri": uri, "cid": cid},
            "createdBy": self._did,
            "modTool": {"name": "cutline"},
            "externalId": f"cutline-{kind}-{key}",
        }
        answer = await self.service.request("POST", self._url, json=body, headers=self._headers)
        if answer.error != "DuplicateExternalId":
            answer.accepted(dict)


def _tag(notice: Notice) -> str:
    return f"cutline-case-{notice.case_id}"
