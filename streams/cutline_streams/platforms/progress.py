"""What `follow` and `forward` must know after a restart, kept on a compacted topic."""

import asyncio
import json
from typing import Any

from cutline_streams.kafka.publisher import Publisher
from cutline_streams.kafka.reader import TopicReader
from cutline_streams.kafka.settings import KafkaSettings

Entry = dict[str, Any]


class Progress:
    """The entries whose keys start with `prefix`. One process writes them."""

    def __init__(self, settings: KafkaSettings, publisher: Publisher, prefix: str) -> None:
        self._topic = settings.progress_topic
        self._publisher = publisher
        self._prefix = prefix
        self.entries: dict[str, Entry] = {}
        with TopicReader(settings, self._topic) as reader:
            for record in reader.everything():
                key, value = (record.key() or b"").decode(errors="replace"), record.value()
                if key.startswith(prefix):
                    self._apply(key.removeprefix(prefix), json.loads(value) if value else None)

    async def write(self, changes: dict[str, Entry | None]) -> None:
        """Returns once the broker has them all. None removes an entry."""
        await asyncio.gather(*(self._publish(key, entry) for key, entry in changes.items()))
        for key, entry in changes.items():
            self._apply(key, entry)

    async def _publish(self, key: str, entry: Entry | None) -> None:
        value = None if entry is None else json.dumps(entry, separators=(",", ":")).encode()
        await self._publisher.publish(self._topic, self._prefix + key, value)

    def _apply(self, key: str, entry: Entry | None) -> None:
        if entry is None:
            self.entries.pop(key, None)
        else:
            self.entries[key] = entry
