"""Commands that connect Cutline to a platform."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime
from typing import TYPE_CHECKING

import click

from cutline.commands.base import command, time
from cutline.settings import Settings
from cutline_models.errors import SetupError
from cutline_streams.kafka.settings import KafkaSettings, TopicSettings
from cutline_streams.platforms.settings import FollowSettings, ForwardSettings

if TYPE_CHECKING:
    import asyncio

    from cutline_streams.kafka.publisher import Publisher


@command(FollowSettings, KafkaSettings, TopicSettings)
@click.argument("platform", type=click.Choice(["jetstream", "mastodon"]))
@click.option(
    "--since", type=time, metavar="TIME", help="Where to start the first time. Default: now."
)
async def follow(settings: Settings, platform: str, since: datetime | None) -> None:
    """Put Bluesky's Jetstream or a Mastodon stream on the posts topic.

    It keeps its cursor in Kafka, and resumes there after a disconnection or a restart.
    """
    from cutline_streams.platforms.follow.follower import Follower
    from cutline_streams.platforms.follow.jetstream import Jetstream
    from cutline_streams.platforms.follow.mastodon import MastodonStream
    from cutline_streams.platforms.service import connected

    async with connected() as service:
        stream = (Jetstream if platform == "jetstream" else MastodonStream)(service, settings)
        topics = settings.posts_topic, settings.dead_letters_topic
        async with _running(settings, *topics) as (publisher, stop):
            await Follower(stream, publisher, settings, since).run(stop)


@command(ForwardSettings, KafkaSettings, TopicSettings)
@click.argument(
    "destinations",
    nargs=-1,
    required=True,
    type=click.Choice(["webhook", "slack", "ozone", "mastodon"]),
)
@click.option(
    "--since",
    type=time,
    metavar="TIME",
    help="Where to start the first time. Default: the oldest alert.",
)
async def forward(
    settings: Settings, destinations: tuple[str, ...], since: datetime | None
) -> None:
    """Send alerts and retractions to a webhook, Slack, Ozone or Mastodon.

    Reposts are folded into few messages, and an alert is committed only once it is accepted.
    Each destination goes at its own pace.
    """
    import asyncio

    from cutline_streams.platforms.forward.forwarder import Forwarder
    from cutline_streams.platforms.forward.mastodon import MastodonReports
    from cutline_streams.platforms.forward.ozone import Ozone
    from cutline_streams.platforms.forward.slack import Slack
    from cutline_streams.platforms.forward.webhook import Webhook
    from cutline_streams.platforms.service import connected

    if settings.shadow:
        raise SetupError("--shadow publishes no alerts, so there is nothing to forward")
    async with AsyncExitStack() as stack:
        chosen = [
            kind(await stack.enter_async_context(connected()), settings)
            for kind in (Webhook, Slack, Ozone, MastodonReports)
            if kind.name in destinations
        ]
        topics = settings.alerts_topic, settings.retractions_topic
        publisher, stop = await stack.enter_async_context(_running(settings, *topics))
        forwarders = [Forwarder(each, publisher, settings, settings, since) for each in chosen]
        await asyncio.gather(*(forwarder.run(stop) for forwarder in forwarders))


@asynccontextmanager
async def _running(
    settings: Settings, *topics: str
) -> AsyncIterator[tuple["Publisher", "asyncio.Event"]]:
    """Gives a publisher, and an event that SIGTERM or Ctrl-C sets. A second signal ends at once."""
    import asyncio
    import signal

    from cutline_streams.kafka.publisher import Publisher
    from cutline_streams.kafka.topics import ensure_topics
    from cutline_streams.worker.health import serving

    ensure_topics(settings, [*topics, settings.progress_topic])
    stop, loop = asyncio.Event(), asyncio.get_running_loop()

    def on_signal(number: int) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, on_signal, number)
    with Publisher(settings, None) as publisher:
        async with serving(settings.listen, lambda: None, lambda: None):
            yield publisher, stop
