"""A consumer group's offsets, seen from outside the group."""

import asyncio
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from time import monotonic, sleep

import structlog
from confluent_kafka import Consumer, KafkaException, TopicPartition

from cutline_models.errors import SetupError
from cutline_schemas.times import parse_time
from cutline_streams import metrics
from cutline_streams.kafka.checkpoint import Checkpoint
from cutline_streams.kafka.client import client_config
from cutline_streams.kafka.reader import Offsets, TopicReader
from cutline_streams.kafka.settings import KafkaSettings
from cutline_streams.threads import on_daemon

log = structlog.get_logger()

LAG_INTERVAL = 10


@dataclass(frozen=True)
class Backlog:
    lag: Offsets
    expired: int
    """Offsets that retention removed before the group came to them."""


def committed(settings: KafkaSettings, group: str, topic: str, partitions: list[int]) -> Offsets:
    """Only the partitions that have a commit."""
    return {p: each.offset for p, each in checkpoints(settings, group, topic, partitions).items()}


def checkpoints(
    settings: KafkaSettings, group: str, topic: str, partitions: list[int]
) -> dict[int, Checkpoint]:
    """The commits with their notes. A coordinator that is moving is waited for."""
    asked = [TopicPartition(topic, partition) for partition in partitions]
    deadline = monotonic() + 3 * settings.connect_timeout
    with _client(settings, group) as client:
        while True:
            try:
                found = client.committed(asked, settings.connect_timeout)
                return {at.partition: _checkpoint(at) for at in found if at.offset >= 0}
            except KafkaException as error:
                if monotonic() > deadline or "AUTHORIZATION" in error.args[0].name():
                    raise
                sleep(0.2)


def _checkpoint(at: TopicPartition) -> Checkpoint:
    try:
        return Checkpoint.read(at.offset, at.metadata)
    except UnicodeDecodeError:  # Another program's note.
        return Checkpoint.read(at.offset, None)


def commit(settings: KafkaSettings, group: str, topic: str, offsets: Offsets) -> None:
    with _client(settings, group) as client:
        client.commit(
            offsets=[TopicPartition(topic, *at) for at in offsets.items()], asynchronous=False
        )


def backlog(settings: KafkaSettings) -> Backlog:
    with TopicReader(settings, settings.posts_topic) as posts:
        found = checkpoints(settings, settings.group, posts.topic, posts.partitions)
        done = {p: each for p, each in found.items() if not each.is_stale(posts.topic_id)}
        oldest, end = posts.bounds()
    lag, expired = {p: end[p] - oldest[p] for p in end}, 0
    for p, each in done.items():
        gone = bisect_left(each.waiting, oldest[p])
        lag[p] = max(0, end[p] - max(each.end, oldest[p])) + len(each.waiting) - gone
        expired += max(0, oldest[p] - each.end) + gone
    return Backlog(lag, expired)


async def watch_backlog(settings: KafkaSettings) -> None:
    """Lag is asked of the brokers, so it stays true while the consumer is paused."""
    expired = None
    while True:
        try:
            found = await on_daemon(lambda: backlog(settings))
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


def place_new_group(settings: KafkaSettings, start: str) -> None:
    """Commit the starting point, so that it is chosen once and no restart moves it."""
    with TopicReader(settings, settings.posts_topic) as posts:
        where = settings, settings.group, posts.topic
        if start == "earliest" or committed(*where, posts.partitions):
            return
        oldest, end = posts.bounds()
        first = end if start == "latest" else posts.at(parse_time(start), end)
        try:
            commit(*where, first)
            skipped = sum(first.values()) - sum(oldest.values())
            log.warning("a new group skips the posts before its start", start=start, posts=skipped)
        except SetupError:
            if not committed(*where, posts.partitions):  # Another worker may have been first.
                raise


@contextmanager
def _client(settings: KafkaSettings, group: str) -> Iterator[Consumer]:
    config = {**client_config(settings), "group.id": group, "enable.auto.commit": False}
    try:
        with closing(Consumer(config)) as client:
            yield client
    except KafkaException as error:
        raise SetupError(
            f"The offsets of group {group} are out of reach: {error.args[0].str()}"
        ) from None
