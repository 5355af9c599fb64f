"""A web server on the loopback address that plays a service, and fails when a test says so."""

import asyncio
import threading
import time
from collections import deque

from aiohttp import web


class Loopback:
    """A context manager. A subclass gives `routes`."""

    def __init__(self):
        self.requests = []
        """The time and the path of each."""
        self.failures = deque()
        """Answers for the next requests, each a status or a status and its headers."""
        self.down = False
        self.hang = False
        """Act on a request but do not answer, as when the answer is lost."""
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        app = web.Application(middlewares=[self._troubles], client_max_size=1 << 24)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        self.call(self._runner.setup())
        self.call(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self.address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"http://{self.address}"

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    def close(self):
        async def end():
            await self._runner.cleanup()
            left = asyncio.all_tasks() - {asyncio.current_task()}
            for task in left:
                task.cancel()
            await asyncio.gather(*left, return_exceptions=True)

        self.call(end())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    @web.middleware
    async def _troubles(self, request, handler):
        self.requests.append((time.monotonic(), request.path_qs))
        if self.down or self.failures:
            failure = 503 if self.down else self.failures.popleft()
            status, headers = failure if isinstance(failure, tuple) else (failure, None)
            return web.Response(status=status, headers=headers)
        response = await handler(request)
        if self.hang and request.method == "POST":
            await self._loop.create_future()
        return response


class Streaming(Loopback):
    """Has WebSocket clients, which a test can cut off."""

    def __init__(self):
        self.clients = {}
        super().__init__()

    def disconnect(self):
        async def cut():
            for request, _ in self.clients.values():
                request.transport.abort()
            self.clients.clear()

        self.call(cut())

    def broadcast(self, item):
        """Called on the server's loop."""
        for _, queue in self.clients.values():
            queue.put_nowait(item)

    async def stream(self, request, backlog, frame):
        """Sends the backlog and then what is broadcast, each as the text that `frame` gives."""
        socket, queue = web.WebSocketResponse(), asyncio.Queue()
        for item in backlog:
            queue.put_nowait(item)
        self.clients[id(socket)] = request, queue
        await socket.prepare(request)

        async def send():
            while True:
                if text := frame(await queue.get()):
                    await socket.send_str(text)

        sending = asyncio.create_task(send())
        try:
            async for _ in socket:
                pass
        finally:
            self.clients.pop(id(socket), None)
            sending.cancel()
            await asyncio.gather(sending, return_exceptions=True)
        return socket
