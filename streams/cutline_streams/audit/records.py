"""The outcomes that were published at the time, by where their posts were read."""

import json
import sqlite3
from datetime import datetime
from typing import Self

from pydantic import TypeAdapter

from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.verdict import Source, Verdict
from cutline_streams.audit.plan import Plan
from cutline_streams.kafka.reader import TopicReader
from cutline_streams.kafka.settings import KafkaSettings

_OUTCOME: TypeAdapter[Verdict | DeadLetter] = TypeAdapter(Verdict | DeadLetter)


class Records:
    """A context manager. The index is a temporary file, so a long range takes little memory."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute(
            "CREATE TABLE outcomes (partition, offset, event, PRIMARY KEY (partition, offset))"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def load(self, settings: KafkaSettings, plan: Plan, since: datetime) -> None:
        """Of a post's outcomes the first verdict counts, as it does for consumers."""
        for topic in (settings.verdicts_topic, settings.dead_letters_topic):
            with TopicReader(settings, topic) as reader:
                _, end = reader.bounds()
                for message in reader.read(reader.at(since, end), end):
                    self._add(reader.json(message), plan)

    def _add(self, value: bytes, plan: Plan) -> None:
        try:
            event = json.loads(value)
            topic, partition, offset = (event["source"][name] for name in Source.model_fields)
        except (ValueError, KeyError, TypeError):
            return  # Not a worker's.
        wanted = not plan.selection.post_ids or event.get("post_id") in plan.selection.post_ids
        inside = plan.start.get(partition, 0) <= offset < plan.end.get(partition, 0)
        if topic == plan.topic and wanted and inside:
            row = partition, offset, json.dumps({**event, "original": None})
            self._database.execute("INSERT OR IGNORE INTO outcomes VALUES (?, ?, ?)", row)

    def get(self, source: Source) -> Verdict | DeadLetter | None:
        query = "SELECT event FROM outcomes WHERE partition = ? AND offset = ?"
        row = self._database.execute(query, [source.partition, source.offset]).fetchone()
        return _OUTCOME.validate_json(row[0]) if row else None
