"""Sends dead letters round again."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator

import structlog

from cutline_schemas.dead_letter import Cause, DeadLetter
from cutline_streams.audit.redaction import is_outdated
from cutline_streams.kafka.group import commit, committed
from cutline_streams.kafka.publisher import Headers, Publisher, TooLarge, trace_headers
from cutline_streams.kafka.reader import Offsets, TopicReader, source_of
from cutline_streams.kafka.settings import KafkaSettings
from cutline_streams.pipeline.memory import Memory
from cutline_streams.pipeline.origin import Origin
from cutline_streams.threads import from_thread

log = structlog.get_logger()

PASSING_CAUSES: tuple[Cause, ...] = ("image_unavailable", "model_failed", "output_too_large")
"""Those that may be gone by the next try. The others need a change of settings first."""


async def redrive(
    settings: KafkaSettings,
    causes: Collection[Cause],
    post_ids: Collection[str],
    dry_run: bool,
    memory: Memory,
) -> AsyncIterator[tuple[DeadLetter, str | None]]:
    """Each letter that was taken up, with why it could not be sent, or None.

    How far each cause has been redriven is kept in Kafka, so a second run sends only what is new.
    Letters that are picked by `post_ids` are sent whatever was sent before. A post that the memory
    knows to be erased, made private or edited since is passed over.
    """
    topic = settings.dead_letters_topic
    with TopicReader(settings, topic) as reader:
        oldest, end = reader.bounds()
    groups = {} if post_ids else {cause: f"{settings.group}.redrive.{cause}" for cause in causes}
    done = dict.fromkeys(causes, oldest)
    for cause, group in groups.items():
        kept = committed(settings, group, topic, list(oldest))
        done[cause] = {p: max(offset, kept.get(p, 0)) for p, offset in oldest.items()}

    async def send(
        letter: DeadLetter, origin: Origin, headers: Headers
    ) -> tuple[DeadLetter, str | None] | None:
        if await is_outdated(memory, origin.stamp(redriven=True)):
            log.info("passed over, since it was erased or edited", post_id=letter.post_id)
            return None
        if letter.original is None:
            return letter, "its post is no longer on the topic"
        try:
            if not dry_run:
                reviewed = letter.source and letter.source.topic == settings.reviews_topic
                home = settings.reviews_topic if reviewed else settings.posts_topic
                await publisher.publish(
                    home, letter.post_id, letter.original, [*headers, *origin.headers_to_redrive]
                )
        except TooLarge as error:
            return letter, str(error)
        return letter, None

    with Publisher(settings, 6 * settings.connect_timeout) as publisher:
        sending = []
        async for found in from_thread(_letters(settings, done, end, post_ids)):
            sending.append(asyncio.create_task(send(*found)))
            if len(sending) == 32 and (sent := await sending.pop(0)):
                yield sent
        for task in sending:
            if sent := await task:
                yield sent
    for group in () if dry_run else groups.values():
        commit(settings, group, topic, end)


def _letters(
    settings: KafkaSettings, done: dict[Cause, Offsets], end: Offsets, post_ids: Collection[str]
) -> Iterator[tuple[DeadLetter, Origin, Headers]]:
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
                event = reader.input(message)
                # A letter of the first release has no header, and failed soon after its post came.
                failed = round(1000 * letter.failed_at.timestamp())
                origin = Origin.stated(event) or Origin(source=letter.source, time_ms=failed)
                yield letter, origin, trace_headers(event.headers)
