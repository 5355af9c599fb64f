"""The worker's web server: metrics and probes, and nothing else."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from cutline_streams import metrics

Check = Callable[[], str | None]
"""Gives what is wrong, or None."""


@asynccontextmanager
async def serving(listen: str | None, stuck: Check, unready: Check) -> AsyncIterator[None]:
    """The probes answer from the event loop, so one that is blocked fails them too."""
    if not listen:
        yield
        return

    async def answer(request: web.Request) -> web.Response:
        if request.path == "/metrics":
            metrics.READY.set(not unready())
            headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
            return web.Response(body=generate_latest(metrics.REGISTRY), headers=headers)
        problem = stuck() if request.path == "/alive" else unready()
        return web.Response(status=503 if problem else 200, text=problem or "ok")

    app = web.Application()
    app.add_routes(web.get(path, answer) for path in ("/metrics", "/alive", "/ready"))
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        host, _, port = listen.rpartition(":")
        await web.TCPSite(runner, host.strip("[]") or None, int(port)).start()
        yield
    finally:
        await runner.cleanup()
