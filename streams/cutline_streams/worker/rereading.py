"""Gets the events of waiting posts back, from RAM or else from the topic."""

from collections.abc import AsyncGenerator, Collection, Iterator
from dataclasses import replace
from time import monotonic

import structlog
from faust.types import TP

from cutline_models.errors import SetupError
from cutline_streams.formats.inputs import Input
from cutline_streams.kafka.reader import TopicReader
from cutline_streams.kafka.settings import KafkaSettings
from cutline_streams.threads import from_thread
from cutline_streams.worker.consumer import Assignment
from cutline_streams.worker.waiting import Entry

log = structlog.get_logger()


async def events_of(
    entries: list[Entry], held: Assignment, settings: KafkaSettings
) -> AsyncGenerator[tuple[TP, Input], None]:
    """Each entry's event, with its wait. One that cannot be read now goes back to waiting."""
    for entry in entries:
        if entry.event:
            yield entry.tp, replace(entry.event, wait=entry.wait)
    unread = {(each.tp.partition, each.offset): each for each in entries if not each.event}
    if not unread:
        return
    topic_id = (held.topic_ids or {}).get(settings.posts_topic)
    try:
        async for event in from_thread(_read(settings, topic_id, list(unread)), ahead=2):
            assert event.source
            entry = unread.pop((event.source.partition, event.source.offset))
            yield entry.tp, replace(event, wait=entry.wait)
    except SetupError as error:
        log.warning("waiting posts could not be read again", why=str(error))
        for entry in unread.values():
            held.waiting.add(entry.tp, entry.offset, replace(entry.wait, due=monotonic() + 5), None)
        return
    if unread:
        log.error("retention or compaction removed posts while they waited", posts=len(unread))
    for entry in unread.values():
        held.waiting.finish(entry.tp, entry.offset)


def _read(
    settings: KafkaSettings, topic_id: str | None, wanted: Collection[tuple[int, int]]
) -> Iterator[Input]:
    with TopicReader(settings, settings.posts_topic) as reader:
        if topic_id and reader.topic_id != topic_id:
            raise SetupError(f"Topic {reader.topic} was made again")
        yield from map(reader.input, reader.pick(wanted))
