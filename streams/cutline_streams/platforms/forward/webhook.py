"""Sends each notice as JSON, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
import time
from datetime import datetime
from typing import Any

from yarl import URL

from cutline_models.errors import SetupError
from cutline_streams.platforms.forward.destination import Destination, Notice, Receipt
from cutline_streams.platforms.service import Service, required
from cutline_streams.platforms.settings import ForwardSettings


class Webhook(Destination):
    name = "webhook"
    most = 20
    may_be_own = True

    def __init__(self, service: Service, settings: ForwardSettings) -> None:
        super().__init__(service, settings)
        url, secret = required(settings, "A webhook", "webhook_url", "webhook_secret")
        self._url = URL(url, encoded=True)
        self._key = _key(secret)

    async def report(self, notice: Notice) -> dict[str, Receipt]:
        # A field that an older alert lacks stays out, so that its default is not taken for a fact.
        alerts = [alert.model_dump(mode="json", exclude_unset=True) for alert in notice.alerts]
        data = {"alerts": alerts, "earlier_alerts": notice.earlier}
        await self._send(notice, "case.alerted", notice.alerts[-1].decided_at, data)
        return {alert.id: {} for alert in notice.alerts}

    async def retract(self, notice: Notice) -> None:
        retractions = [each for each, _ in notice.retractions]
        data = {"retractions": [r.model_dump(mode="json", exclude_unset=True) for r in retractions]}
        await self._send(notice, "case.retracted", retractions[-1].retracted_at, data)

    async def _send(self, notice: Notice, kind: str, at: datetime, data: dict[str, Any]) -> None:
        data = {"case_id": notice.case_id, **data}
        body = json.dumps({"type": kind, "timestamp": at.isoformat(), "data": data}).encode()
        now = int(time.time())
        headers = {
            "Content-Type": "application/json",
            "webhook-id": notice.id,
            "webhook-timestamp": str(now),
            "webhook-signature": _signature(self._key, notice.id, now, body),
        }
        (await self.service.request("POST", self._url, data=body, headers=headers)).accepted()


def _signature(key: bytes, message_id: str, timestamp: int, body: bytes) -> str:
    signed = f"{message_id}.{timestamp}.".encode() + body
    return "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()


def _key(secret: str) -> bytes:
    digits = secret.removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True)
    except ValueError:
        key = b""
    if len(key) < 24:
        raise SetupError(
            "--webhook-secret must be 24 or more random bytes in base64. "
            'Make one with: echo "whsec_$(openssl rand -base64 32)"'
        )
    return key
