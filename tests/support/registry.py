"""The few calls of Confluent's Schema Registry API that the serializers make, on the loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Registry:
    def __init__(self):
        self.schemas = []
        self.subjects = {}
        self.down = False
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, answer = registry.answer(self.path.partition("?")[0].split("/")[1:], body)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(answer).encode())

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
                self.subjects[subject] = json.loads(body)
                self.schemas.append(json.loads(body))
                return 200, {"id": len(self.schemas)}
            case ["schemas", "ids", number] if 0 < int(number) <= len(self.schemas):
                return 200, self.schemas[int(number) - 1]
        return 404, {"error_code": 40403, "message": "Schema not found"}

    def close(self):
        self._server.shutdown()
        self._server.server_close()
