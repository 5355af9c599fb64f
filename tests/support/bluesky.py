"""Bluesky on the loopback address: Jetstream in both versions with the photo CDN, and Ozone."""

import base64
import hashlib
import json
import time
from datetime import UTC, datetime

from aiohttp import web

from tests.support.loopback import Loopback, Streaming

POSTS = "app.bsky.feed.post"
V2 = "network.bsky.jetstream.subscribeEvents"


class Jetstream(Streaming):
    """`environment` points `cutline follow jetstream`, and the workers' downloads, at it."""

    def __init__(self, version=1):
        self.events = []
        self._blobs = {}
        super().__init__()
        path = "/subscribe" if version == 1 else f"/xrpc/{V2}"
        self.environment = {
            "CUTLINE_JETSTREAM_URL": f"ws://{self.address}{path}",
            "CUTLINE_BLUESKY_CDN": self.url,
            "CUTLINE_OWN_HOSTS": self.address,
        }

    def routes(self):
        return [
            web.get("/subscribe", self._subscribe),
            web.get(f"/xrpc/{V2}", self._subscribe),
            web.get("/img/feed_fullsize/plain/{did}/{cid}@jpeg", self._photo),
        ]

    def post(self, text, photo=None, did="did:plc:ana", key=None, **record):
        """Gives the post's id. `photo` is a file's bytes."""
        key = key or f"k{len(self.events)}"
        record = {"$type": POSTS, "text": text, "createdAt": _iso(time.time()), **record}
        if photo:
            self._blobs[_cid(photo)] = photo
            blob = {"$type": "blob", "ref": {"$link": _cid(photo)}, "mimeType": "image/jpeg"}
            images = [{"alt": "", "image": blob}]
            record["embed"] = {"$type": "app.bsky.embed.images", "images": images}
        self.commit(did, key, "create", record=record, cid=_cid(json.dumps(record).encode()))
        return f"at://{did}/{POSTS}/{key}"

    def delete(self, post_id):
        did, _, key = post_id.removeprefix("at://").split("/")
        self.commit(did, key, "delete")

    def account(self, did, status):
        self._emit(did, "account", {"did": did, "active": False, "status": status})

    def commit(self, did, key, operation, collection=POSTS, **more):
        commit = {"rev": f"r{len(self.events)}", "operation": operation, "collection": collection}
        self._emit(did, "commit", {**commit, "rkey": key, **more})

    def _emit(self, did, kind, body):
        async def emit():
            now = max([time.time_ns() // 1000, *(e["time_us"] + 1 for e in self.events[-1:])])
            self.events.append({"did": did, "time_us": now, "kind": kind, kind: body})
            self.broadcast(self.events[-1])

        self.call(emit())

    async def _subscribe(self, request):
        is_v2 = V2 in request.path
        wanted = request.query.getall("collections" if is_v2 else "wantedCollections", [])
        cursor = int(request.query.get("cursor", 1 << 62))

        def frame(event):
            kind = event["kind"]
            if wanted and kind == "commit" and event[kind]["collection"] not in wanted:
                return None
            if not is_v2:
                return json.dumps(event)
            payload = {
                "$type": f"{V2}#{kind}",
                "seq": self.events.index(event) + 1,
                "did": event["did"],
                "time": _iso(event["time_us"] / 1e6),
                **(event[kind] if kind == "commit" else {kind: event[kind]}),
            }
            return json.dumps({"$type": "message", "payload": payload})

        return await self.stream(request, [e for e in self.events if e["time_us"] >= cursor], frame)

    async def _photo(self, request):
        photo = self._blobs.get(request.match_info["cid"])
        return web.Response(body=photo, status=200 if photo else 404)


class Ozone(Loopback):
    _REQUIRED = {  # noqa: RUF012
        "modEventReport": {"reportType"},
        "modEventTag": {"add", "remove"},
        "modEventComment": set(),
    }

    def __init__(self):
        self.events = {}
        super().__init__()
        self.environment = {
            "CUTLINE_OZONE_URL": self.url,
            "CUTLINE_OZONE_DID": "did:plc:labeler",
            "CUTLINE_OZONE_PASSWORD": "ozone-secret",
        }

    def routes(self):
        return [web.post("/xrpc/tools.ozone.moderation.emitEvent", self._emit)]

    def of_kind(self, kind):
        return [body for key, body in list(self.events.items()) if key[0] == kind]

    async def _emit(self, request):
        login = base64.b64encode(b"admin:ozone-secret").decode()
        if request.headers.get("Authorization") != f"Basic {login}":
            return web.json_response({"error": "AuthenticationRequired"}, status=401)
        body = await request.json()
        event, subject = body["event"], body["subject"]
        kind = event["$type"].removeprefix("tools.ozone.moderation.defs#")
        is_post = subject["$type"] == "com.atproto.repo.strongRef" and subject.get("cid")
        if not (is_post and body["createdBy"] and self._REQUIRED[kind] <= set(event)):
            return web.json_response({"error": "InvalidRequest"}, status=400)
        key = kind, subject["uri"], body.get("externalId", len(self.events))
        if key in self.events:
            return web.json_response({"error": "DuplicateExternalId"}, status=400)
        self.events[key] = body
        return web.json_response({"id": len(self.events), **body})


def _cid(data):
    digest = b"\x01\x55\x12\x20" + hashlib.sha256(data).digest()
    return "b" + base64.b32encode(digest).decode().lower().rstrip("=")


def _iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")
