"""Runs the desk: its web server, and the loop that keeps its board up to date."""

import asyncio
import gc
from collections.abc import Callable
from contextlib import AsyncExitStack
from time import monotonic
from typing import NoReturn

import structlog
from aiohttp import web
from yarl import URL

from cutline_models.errors import SetupError
from cutline_streams.desk.access import Access
from cutline_streams.desk.deciding import Reviewer
from cutline_streams.desk.erasures import Erasures
from cutline_streams.desk.feed import Feed
from cutline_streams.desk.photos import Photos
from cutline_streams.desk.server import Server
from cutline_streams.desk.settings import DEFAULT_LISTEN, DeskSettings
from cutline_streams.kafka.publisher import Publisher
from cutline_streams.kafka.topics import ensure_topics
from cutline_streams.worker.settings import WorkerSettings

log = structlog.get_logger()

POLL_SECONDS = 0.5
PARTITIONS_SECONDS = 60


async def open_cases(stack: AsyncExitStack, settings: WorkerSettings) -> tuple[Feed, Reviewer]:
    """What a moderator works with, at the desk or in a terminal. The feed has yet to catch up."""
    if settings.shadow:
        raise SetupError("A shadow run has no alerts to review; see `cutline report --shadow`")
    erasures = await stack.enter_async_context(Erasures(settings))
    erasures.warn_if_blind()
    feed = await stack.enter_async_context(Feed(settings, erasures))
    publisher = stack.enter_context(Publisher(settings, settings.connect_timeout))
    return feed, Reviewer(feed, publisher, settings.reviews_topic)


async def serve(
    settings: WorkerSettings, desk: DeskSettings, announce: Callable[[str], object]
) -> None:
    """Runs until it is cancelled. `announce` gets its address once it has read the topics."""
    host, _, port = (settings.listen or DEFAULT_LISTEN).rpartition(":")
    host = host.strip("[]")
    access = Access(desk, host)
    if int(port) > 65_535:
        raise SetupError(f"--listen: there is no port {port}")
    topics = [settings.alerts_topic, settings.reviews_topic, settings.retractions_topic]
    await asyncio.to_thread(ensure_topics, settings, topics)
    async with AsyncExitStack() as stack:
        feed, reviewer = await open_cases(stack, settings)
        photos = await stack.enter_async_context(Photos(settings, feed.erasures))
        server = Server(feed, reviewer, photos, access)
        # An access log would hold the token.
        runner = web.AppRunner(server.application(), access_log=None, shutdown_timeout=2)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, host or None, int(port)).start()
        await feed.catch_up()
        gc.freeze()  # Or each full collection would walk every alert, and hold up a page.
        server.is_ready = True
        url = URL.build(scheme="http", host=host or "localhost", port=runner.addresses[0][1])
        announce(f"{url}/?token={access.new_token}" if access.new_token else f"{url}/")
        await _keep_up(feed, server)


async def _keep_up(feed: Feed, server: Server) -> NoReturn:
    looked = monotonic()
    while True:
        await asyncio.sleep(POLL_SECONDS)
        try:
            if server.trouble or monotonic() - looked > PARTITIONS_SECONDS:
                await feed.find_partitions()
                looked = monotonic()
            await feed.catch_up()
            server.trouble = None
        except SetupError as error:
            if not server.trouble:
                log.error("the desk is not up to date", why=str(error))
            server.trouble = f"The desk is not up to date. {error}"
