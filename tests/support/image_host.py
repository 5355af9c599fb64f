"""An image host on the loopback range, whose answers a test decides."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, *_):
        """Clients hang up on purpose here."""


class ImageHost:
    """`routes` maps a path to bytes, to a status, or to a function that answers the request."""

    def __init__(self, address="127.0.0.1"):
        self.routes = {}
        self.default = 404
        self.requests = []
        self.released = threading.Event()
        host = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                host.requests.append(self.path)
                answer = host.routes.get(self.path.partition("?")[0], host.default)
                with suppress(ConnectionError):
                    answer(self) if callable(answer) else self.answer(answer)

            def answer(self, answer, **headers):
                body = answer if isinstance(answer, bytes) else b""
                self.send_response(200 if isinstance(answer, bytes) else answer)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = _Server((address, 0), Handler)
        self.port = self._server.server_port
        self.address = f"{address}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def url(self, path):
        return f"http://{self.address}{path}"

    def stall(self, request):
        self.released.wait(120)
        request.answer(b"late")

    def close(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()
