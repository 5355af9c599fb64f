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
_SOURCES = ("source", "redriven_from")


class Records:
    """A context manager. The index is a temporary file, so a long range takes little memory."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute(
            """CREATE TABLE outcomes (partition, offset, post, round, event,
            PRIMARY KEY (partition, offset, post, round))"""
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
        """The verdict on a redriven post also stands for the record that had failed."""
        try:
            event = json.loads(value)
            sources = [Source(**event[name]) for name in _SOURCES if event.get(name)]
        except (ValueError, AttributeError, TypeError):
            return  # Not a worker's.
        post_id = event.get("post_id")
        wanted = not plan.selection.post_ids or post_id in plan.selection.post_ids
        for at in sources if wanted else ():
            inside = plan.start.get(at.partition, 0) <= at.offset < plan.end.get(at.partition, 0)
            if at.topic == plan.topic and inside:
                row = at.partition, at.offset, post_id or "", event.get("round") or 0
                query = "INSERT OR IGNORE INTO outcomes VALUES (?, ?, ?, ?, ?)"
                self._database.execute(query, [*row, json.dumps({**event, "original": None})])

    def rounds(self, source: Source, post_id: str | None) -> dict[int, Verdict | DeadLetter]:
        """A topic that was made again has other posts at the same offsets, so the id must fit."""
        rows = self._database.execute(
            """SELECT round, event FROM outcomes WHERE partition = ? AND offset = ?
            AND post IN ('', COALESCE(?, post)) ORDER BY round, post""",
            [source.partition, source.offset, post_id],
        )
        return {round_: _OUTCOME.validate_json(event) for round_, event in rows}
