"""The worker's web server: metrics and probes, and nothing else."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import structlog
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from cutline_models.errors import SetupError
from cutline_streams import metrics
from cutline_streams.group import Backlog, backlog
from cutline_streams.settings import KafkaSettings
from cutline_streams.threads import from_thread

log = structlog.get_logger()

LAG_INTERVAL = 10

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


async def watch_backlog(settings: KafkaSettings) -> None:
    """Lag is asked of the brokers, so it stays true while the consumer is paused."""
    expired = None
    while True:
        try:
            found: Backlog = await anext(from_thread(map(backlog, [settings])))
        except SetupError as error:
            log.warning("the backlog is unknown", why=str(error))
            metrics.WAITING.labels("kafka").set(1)
        else:
            metrics.WAITING.labels("kafka").set(0)
            if expired is None:
                log.info("backlog", posts=sum(found.lag.values()), group=settings.group)
            if found.expired > (expired or 0):
                log.error("retention removed posts before they were judged", posts=found.expired)
            expired = found.expired
            metrics.EXPIRED.set(found.expired)
            for partition, lag in found.lag.items():
                metrics.LAG.labels(partition).set(lag)
        await asyncio.sleep(LAG_INTERVAL)
