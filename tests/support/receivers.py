"""A Standard Webhooks receiver and a Slack incoming webhook, on the loopback address."""

import base64
import hashlib
import hmac
import json
import time

from aiohttp import web

from tests.support.loopback import Loopback

_KEY = b"thirty-two bytes that sign hooks"


class Webhook(Loopback):
    """Checks each signature. `environment` points `cutline forward webhook` at it."""

    def __init__(self):
        self.deliveries = []
        """Each accepted request's webhook-id and JSON, repeats included."""
        self.refused_cases = set()
        super().__init__()
        self.environment = {
            "CUTLINE_WEBHOOK_URL": f"{self.url}/hook?key=url-secret",
            "CUTLINE_WEBHOOK_SECRET": "whsec_" + base64.b64encode(_KEY).decode(),
        }

    def routes(self):
        return [web.post("/hook", self._receive)]

    @property
    def alerts(self):
        return self._items("alerts")

    @property
    def retractions(self):
        return self._items("retractions")

    def _items(self, name):
        """A receiver acts once on each webhook-id."""
        messages = dict(self.deliveries).values()
        return [item for message in messages for item in message["data"].get(name, [])]

    async def _receive(self, request):
        body, headers = await request.read(), request.headers
        signed = ".".join([headers["webhook-id"], headers["webhook-timestamp"], body.decode()])
        digest = base64.b64encode(hmac.new(_KEY, signed.encode(), hashlib.sha256).digest())
        is_fresh = abs(time.time() - int(headers["webhook-timestamp"])) < 300
        if not is_fresh or f"v1,{digest.decode()}" not in headers["webhook-signature"].split():
            raise web.HTTPUnauthorized
        message = json.loads(body)
        if message["data"]["case_id"] in self.refused_cases:
            raise web.HTTPBadRequest
        self.deliveries.append((headers["webhook-id"], message))
        return web.Response(status=204)


class Slack(Loopback):
    def __init__(self):
        self.messages = []
        super().__init__()
        self.environment = {"CUTLINE_SLACK_URL": f"{self.url}/services/T1/B1/url-secret"}

    def routes(self):
        return [web.post("/services/T1/B1/url-secret", self._receive)]

    async def _receive(self, request):
        message = await request.json()
        if not all(0 < len(each["text"]) <= 3000 for each in text_objects(message)):
            return web.Response(status=400, text="invalid_blocks")
        self.messages.append(message)
        return web.Response(text="ok")


def text_objects(message):
    return [
        each for block in message["blocks"] for each in block.get("elements") or [block["text"]]
    ]
