"""Sends dead letters round again."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator
from typing import Any

from cutline_schemas.dead_letter import Cause, DeadLetter
from cutline_streams.kafka.group import commit, committed
from cutline_streams.kafka.publisher import Headers, Publisher, TooLarge, trace_headers
from cutline_streams.kafka.reader import Offsets, TopicReader, source_of
from cutline_streams.kafka.settings import KafkaSettings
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
    topic = settings.dead_letters_topic
    with TopicReader(settings, topic) as reader:
        oldest, end = reader.bounds()
    groups = {} if post_ids else {cause: f"{settings.group}.redrive.{cause}" for cause in causes}
    done = dict.fromkeys(causes, oldest)
    for cause, group in groups.items():
        kept = committed(settings, group, topic, list(oldest))
        done[cause] = {p: max(offset, kept.get(p, 0)) for p, offset in oldest.items()}

    async def send(letter: DeadLetter, headers: Headers) -> tuple[DeadLetter, str | None]:
        if letter.original is None:
            return letter, "its post is no longer on the topic"
        try:
            if not dry_run:
                reviewed = letter.source and letter.source.topic == settings.reviews_topic
                home = settings.reviews_topic if reviewed else settings.posts_topic
                await publisher.publish(home, letter.post_id, letter.original, headers)
        except TooLarge as error:
            return letter, str(error)
        return letter, None

    with Publisher(settings, 6 * settings.connect_timeout) as publisher:
        sending = []
        async for letter, headers in from_thread(_letters(settings, done, end, post_ids)):
            sending.append(asyncio.create_task(send(letter, headers)))
            if len(sending) == 32:
                yield await sending.pop(0)
        for task in sending:
            yield await task
    for group in () if dry_run else groups.values():
        commit(settings, group, topic, end)


def _letters(
    settings: KafkaSettings, done: dict[Cause, Offsets], end: Offsets, post_ids: Collection[str]
) -> Iterator[tuple[DeadLetter, Headers]]:
    start = {partition: min(offsets[partition] for offsets in done.values()) for partition in end}
    with TopicReader(settings, settings.dead_letters_topic) as reader:
        for message, letter in reader.outcomes(start, end):
            at = source_of(message)
            if not isinstance(letter, DeadLetter):
                continue
            due = letter.error in done and at.offset >= done[letter.error][at.partition]
            # One without a source is from `send`: its file is mended and sent again instead.
            if due and letter.source and (not post_ids or letter.post_id in post_ids):
                if letter.original is None:
                    with TopicReader(settings, letter.source.topic) as posts:
                        for post in posts.pick([(letter.source.partition, letter.source.offset)]):
                            letter.original = post.value()
                headers: Any = message.headers()
                yield letter, trace_headers(headers)
