"""Mastodon on the loopback address: the public stream and timeline, and reports."""

import json
import time
from datetime import UTC, datetime

from aiohttp import web

from tests.support.loopback import Streaming


class Mastodon(Streaming):
    def __init__(self, moderator=True):
        """`moderator` is whether the token has the admin scopes."""
        self.statuses = {}
        self.reports = []
        self._moderator = moderator
        self._newest = 0
        super().__init__()
        self.environment = {
            "CUTLINE_MASTODON_URL": self.url,
            "CUTLINE_MASTODON_TOKEN": "mastodon-secret",
        }

    def routes(self):
        return [
            web.get("/api/v2/instance", self._instance),
            web.get("/elsewhere/api/v1/streaming", self._streaming),
            web.get("/api/v1/timelines/public", self._timeline),
            web.post("/api/v1/reports", self._report),
            web.get("/api/v1/admin/reports", self._list_reports),
            web.post("/api/v1/admin/reports/{id}/resolve", self._resolve),
        ]

    def post(self, text, account="7", late=0):
        """Gives the status's id. `late` is how many seconds ago the server gave it that id."""
        self._newest = max(self._newest + 1, int(time.time() * 1000) << 16)
        number = str(self._newest - (late * 1000 << 16))
        status = {
            "id": number,
            "created_at": datetime.now(UTC).isoformat(),
            "visibility": "public",
            "content": f"<p>{text}</p>",
            "account": {"id": account},
            "media_attachments": [],
        }
        self._change("update", number, status)
        return number

    def edit(self, number, text):
        self._change("status.update", number, {**self.statuses[number], "content": text})

    def delete(self, number):
        self._change("delete", number, None)

    def _change(self, event, number, status):
        async def change():
            self.statuses[number] = status
            payload = json.dumps(status) if status else self.statuses.pop(number) or number
            self.broadcast({"stream": ["public"], "event": event, "payload": payload})

        self.call(change())

    def _authorize(self, request):
        if request.headers.get("Authorization") != "Bearer mastodon-secret":
            raise web.HTTPUnauthorized
        if "/admin/" in request.path and not self._moderator:
            raise web.HTTPForbidden

    async def _instance(self, _):
        urls = {"streaming": f"ws://{self.address}/elsewhere"}
        return web.json_response({"configuration": {"urls": urls}})

    async def _streaming(self, request):
        self._authorize(request)
        assert request.query["stream"].startswith("public")
        return await self.stream(request, [], json.dumps)

    async def _timeline(self, request):
        """Newest first. With `min_id`, the page is the one that comes right after that id."""
        limit, after = min(40, int(request.query.get("limit", 20))), request.query.get("min_id")
        numbers = sorted(n for n in map(int, self.statuses) if n > int(after or 0))
        page = numbers[:limit] if after else numbers[-limit:]
        return web.json_response([self.statuses[str(number)] for number in reversed(page)])

    async def _report(self, request):
        self._authorize(request)
        report = await request.json()
        statuses = [self.statuses.get(number) for number in report["status_ids"]]
        if not all(each and each["account"]["id"] == report["account_id"] for each in statuses):
            return web.json_response({"error": "Record not found"}, status=404)
        if len(report["comment"]) > 1000:
            return web.json_response({"error": "Validation failed"}, status=422)
        self.reports.append({**report, "id": str(len(self.reports) + 1), "action_taken": False})
        return web.json_response(self.reports[-1])

    async def _list_reports(self, request):
        self._authorize(request)
        wanted = request.query["target_account_id"], "resolved" in request.query
        found = [r for r in self.reports if (r["account_id"], r["action_taken"]) == wanted]
        return web.json_response(found)

    async def _resolve(self, request):
        self._authorize(request)
        report = self.reports[int(request.match_info["id"]) - 1]
        report["action_taken"] = True
        return web.json_response(report)
