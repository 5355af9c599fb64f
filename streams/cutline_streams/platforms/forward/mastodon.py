"""Files reports with a Mastodon server's moderators. A report is about one account."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from yarl import URL

from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Verdict
from cutline_streams.platforms.forward.destination import Destination, Notice, Receipt
from cutline_streams.platforms.service import Answer, Service, required
from cutline_streams.platforms.settings import ForwardSettings

_NOT_A_MODERATOR = (403, 404)


class MastodonReports(Destination):
    name = "mastodon"
    most = 20
    may_be_own = True

    def __init__(self, service: Service, settings: ForwardSettings) -> None:
        super().__init__(service, settings)
        url, token = required(settings, "Reporting to Mastodon", "mastodon_url", "mastodon_token")
        self._api = URL(url) / "api/v1"
        self._headers = {"Authorization": f"Bearer {token}"}

    def fold(self, alert: Verdict) -> str | None:
        account = alert.post.author_id or ""
        is_status = alert.post_id.isdecimal() and account.isdecimal()
        return f"{alert.case_id}/{account}" if is_status else None

    async def report(self, notice: Notice) -> dict[str, Receipt]:
        alerts = notice.alerts
        account = alerts[0].post.author_id
        statuses = list(dict.fromkeys(alert.post_id for alert in alerts))
        report = await self._file(notice, f"{alerts[0].id}/{len(alerts)}", account, statuses)
        if report:
            receipt = {"account": account, "report": report, "alerts": len(alerts)}
            return {alert.id: receipt for alert in alerts}
        receipts: dict[str, Receipt] = {}
        for alert in alerts if len(alerts) > 1 else ():  # One deleted status fails them all.
            receipts |= await self.report(replace(notice, alerts=[alert]))
        return receipts

    async def retract(self, notice: Notice) -> None:
        """Resolves a report that has lost all its alerts, or else says so in another report."""
        by_report: dict[str, list[tuple[Retraction, Receipt]]] = defaultdict(list)
        for retraction, receipt in notice.retractions:
            by_report[receipt["report"]].append((retraction, receipt))
        for report, retractions in by_report.items():
            first, receipt = retractions[0]
            if len(retractions) == receipt["alerts"] and await self._resolve(report):
                continue
            # A moderator sees in the first report that a status was deleted.
            if kept := [each for each in retractions if each[0].cause != "deleted"]:
                statuses = ", ".join(each.post_id for each, _ in kept)
                await self._file(
                    replace(notice, retractions=kept),
                    f"{first.verdict_id}/retracted",
                    receipt["account"],
                    [],
                    f"This withdraws status {statuses} from report {report}. ",
                )

    async def _file(
        self, notice: Notice, key: str, account: str | None, statuses: list[str], note: str = ""
    ) -> str | None:
        """Gives the report's id, or None if the account or a status is gone."""
        reference = f"(Reference {key})"
        if notice.is_retry and (filed := await self._find(account, reference)):
            return filed
        report = {
            "account_id": account,
            "status_ids": statuses,
            "comment": self.comment(notice, note + reference),
            "category": "other",
            "forward": False,  # The post's own server is told nothing.
        }
        answer = await self._request("POST", self._api / "reports", json=report)
        if answer.status == 404 and answer.error == "Record not found":
            return None
        return str(answer.accepted(dict)["id"])

    async def _find(self, account: str | None, reference: str) -> str | None:
        """Mastodon has no idempotency key, but a moderator can list an account's reports."""
        for state in ({}, {"resolved": "true"}):
            query = {"target_account_id": account or "", "limit": "100", **state}
            answer = await self._request("GET", (self._api / "admin/reports").with_query(query))
            if answer.status in _NOT_A_MODERATOR:
                return None
            for report in answer.accepted(list):
                if (report["comment"] or "").endswith(reference):
                    return str(report["id"])
        return None

    async def _resolve(self, report: str) -> bool:
        answer = await self._request("POST", self._api / "admin/reports" / report / "resolve")
        if answer.status in _NOT_A_MODERATOR:
            return False
        answer.accepted(dict)
        return True

    async def _request(self, method: str, url: URL, **options: Any) -> Answer:
        return await self.service.request(method, url, headers=self._headers, **options)
