"""Sends dead letters round again."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import closing

from confluent_kafka import Consumer, TopicPartition

from cutline_schemas.dead_letter import Cause, DeadLetter
from cutline_streams.kafka import client_config
from cutline_streams.publisher import Publisher, TooLarge
from cutline_streams.reader import Offsets, TopicReader, outcomes
from cutline_streams.settings import KafkaSettings
from cutline_streams.threads import from_thread

PASSING_CAUSES: tuple[Cause, ...] = ("image_unavailable", "model_failed", "output_too_large")
"""Those that may be gone by the next try. The others need a change of settings first."""


async def redrive(
    settings: KafkaSettings,
    causes: Collection[Cause],
    post_ids: Collection[str] = (),
    dry_run: bool = False,
) -> AsyncIterator[tuple[DeadLetter, str | None]]:
    """Each letter that was taken up, with why it could not be sent, or None.

    How far each cause has been redriven is kept in Kafka, so a second run sends only what is new.
    Letters that are picked by `post_ids` are sent whatever was sent before.
    """
    with TopicReader(settings, settings.dead_letters_topic) as reader:
        oldest, end = reader.bounds()
    done = {cause: oldest if post_ids else _progress(settings, cause, oldest) for cause in causes}

    async def send(letter: DeadLetter) -> tuple[DeadLetter, str | None]:
        if letter.original is None:
            return letter, "its post is no longer on the topic"
        try:
            if not dry_run:
                await publisher.publish(settings.posts_topic, letter.post_id, letter.original)
        except TooLarge as error:
            return letter, str(error)
        return letter, None

    with Publisher(settings, 6 * settings.connect_timeout) as publisher:
        sending = []
        async for letter in from_thread(_letters(settings, done, end, post_ids)):
            sending.append(asyncio.create_task(send(letter)))
            if len(sending) == 32:
                yield await sending.pop(0)
        for task in sending:
            yield await task
    if not (dry_run or post_ids):
        for cause in causes:
            with closing(_group(settings, cause)) as group:
                ends = [TopicPartition(settings.dead_letters_topic, *at) for at in end.items()]
                group.commit(offsets=ends, asynchronous=False)


def _letters(
    settings: KafkaSettings, done: dict[Cause, Offsets], end: Offsets, post_ids: Collection[str]
) -> Iterator[DeadLetter]:
    start = {partition: min(offsets[partition] for offsets in done.values()) for partition in end}
    with TopicReader(settings, settings.dead_letters_topic) as reader:
        for at, letter in outcomes(reader.read(start, end)):
            if not isinstance(letter, DeadLetter):
                continue
            due = letter.error in done and at.offset >= done[letter.error][at.partition]
            # One without a source is from `send`: its file is mended and sent again instead.
            if due and letter.source and (not post_ids or letter.post_id in post_ids):
                if letter.original is None:
                    with TopicReader(settings, letter.source.topic) as posts:
                        for post in posts.pick([(letter.source.partition, letter.source.offset)]):
                            letter.original = post.value()
                yield letter


def _progress(settings: KafkaSettings, cause: Cause, oldest: Offsets) -> Offsets:
    with closing(_group(settings, cause)) as group:
        asked = [TopicPartition(settings.dead_letters_topic, partition) for partition in oldest]
        kept = group.committed(asked, 6 * settings.connect_timeout)
    return {at.partition: max(at.offset, oldest[at.partition]) for at in kept}


def _group(settings: KafkaSettings, cause: Cause) -> Consumer:
    name = f"{settings.group}.redrive.{cause}"
    return Consumer({**client_config(settings), "group.id": name, "enable.auto.commit": False})
