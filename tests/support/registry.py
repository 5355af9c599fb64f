"""The few calls of Confluent's Schema Registry API that the serializers make, on the loopback.

A subject's rule is BACKWARD, which is the registry's default.
"""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from avro.compatibility import ReaderWriterCompatibilityChecker, SchemaCompatibilityType
from avro.schema import parse


class Registry:
    def __init__(self):
        self.schemas = []
        self.subjects = {}
        """Each subject's versions."""
        self.down = False
        self.gateway = None
        """A status and a body that every request gets instead."""
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                path = [unquote(part) for part in self.path.partition("?")[0].split("/")[1:]]
                status, answer = registry.gateway or registry.answer(path, body)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(
                    answer if isinstance(answer, bytes) else json.dumps(answer).encode()
                )

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def answer(self, path, body):
        if self.down:
            return 503, {"error_code": 50301, "message": "down"}
        match path:
            case ["subjects"]:
                return 200, list(self.subjects)
            case ["subjects", subject, "versions"]:
                return self.register(subject, json.loads(body))
            case ["subjects", subject, "versions", version] if subject in self.subjects:
                return 200, self.subjects[subject][-1 if version == "latest" else int(version) - 1]
            case ["schemas", kind, key]:
                for schema in self.schemas:
                    if str(schema[kind.removesuffix("s")]) == key:
                        return 200, schema
        return 404, {"error_code": 40403, "message": "Schema not found"}

    def register(self, subject, given):
        versions = self.subjects.setdefault(subject, [])
        for version in versions:
            if version["schema"] == given["schema"]:
                return 200, version
        if versions and not reads(given, versions[-1]):
            return 409, {"error_code": 409, "message": "incompatible with an earlier schema"}
        number = len(self.schemas) + 1
        names = {"id": number, "guid": str(uuid.UUID(int=number)), "subject": subject}
        self.schemas.append({**given, **names, "version": len(versions) + 1})
        versions.append(self.schemas[-1])
        return 200, versions[-1]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def reads(new, old):
    """An open JSON Schema allowed any value under a new property's name, so it may gain none."""
    if (kind := new.get("schemaType", "AVRO")) != old.get("schemaType", "AVRO"):
        return False
    if kind == "AVRO":
        checker = ReaderWriterCompatibilityChecker()
        result = checker.get_compatibility(parse(new["schema"]), parse(old["schema"]))
        return result.compatibility is SchemaCompatibilityType.compatible
    before, after = (objects(json.loads(each["schema"])) for each in (old, new))
    return all(
        each.get("additionalProperties") is False
        or after.get(name, {}).get("properties", {}).keys() <= each.get("properties", {}).keys()
        for name, each in before.items()
    )


def objects(schema):
    return {"": schema, **schema.get("$defs", {})}
