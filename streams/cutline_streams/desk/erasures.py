"""Keeps the words of erased posts off a board, whether or not a retraction tells of them.

Alerts are checked against the photo memory in the background, again when it reports an erasure,
and once more whenever they are about to be shown.
"""

import asyncio
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack
from itertools import islice
from time import monotonic
from typing import Self, TypeVar

import structlog

from cutline_models.errors import SetupError
from cutline_models.memory import visibility
from cutline_models.memory.keys import key_of
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Verdict
from cutline_streams.audit import redaction
from cutline_streams.desk.board import Board, Query, best
from cutline_streams.desk.cases import Alert, Case, Position
from cutline_streams.pipeline.memory import Memory
from cutline_streams.pipeline.settings import MemorySettings
from cutline_streams.pipeline.store import Store

log = structlog.get_logger()

Result = TypeVar("Result")

BATCH = 250
PATIENCE = 30
"""Seconds to wait for the memory. Without its answer, nothing is shown."""
LOOK_AGAIN = 5
"""Seconds between looks for a memory that the first worker has yet to make."""


class Erasures:
    """An async context manager."""

    def __init__(self, settings: MemorySettings) -> None:
        self.board = Board()
        self._settings = settings
        self._stack = AsyncExitStack()
        self._memory = Memory(None, None, None)
        self._looked = 0.0
        self._cursor: int | None = None
        self._holding: dict[str, list[Alert]] = {}
        """By a post's key: the alerts that are on it or quote it."""
        self._due: dict[Alert, None] = {}
        self._untold: set[str] = set()
        """Alerts that release 0.1 overturned. It sent no retraction if their posts went later."""

    async def __aenter__(self) -> Self:
        await self._look_for_memory()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @property
    def has_memory(self) -> bool:
        return self._memory.lasting is not None

    def warn_if_blind(self) -> None:
        if not self.has_memory:
            log.warning("there is no photo memory, so only deletions are seen", setting="--memory")

    def add(self, verdict: Verdict, at: float, position: Position = (0, 0)) -> None:
        is_new = verdict.id not in self.board.alerts
        alert = self.board.add(verdict, at, position)
        for key in visibility.keys_of(verdict) if is_new else ():
            self._holding.setdefault(key, []).append(alert)
        self._due[alert] = None

    def retract(self, retraction: Retraction, at: float) -> None:
        self.board.retract(retraction, at)
        if retraction.cause == "overturned" and not retraction.overturned_by:
            self._untold.add(retraction.verdict_id)
        self._make_due([key_of("post", retraction.post_id)])

    def expire(self, first: Mapping[int, int]) -> None:
        self.board.expire(first)
        kept = self.board.alerts
        holding = ((k, [a for a in each if a.id in kept]) for k, each in self._holding.items())
        self._holding = {key: alerts for key, alerts in holding if alerts}

    async def catch_up(self, most: int | None) -> None:
        """Check the alerts that are due, the latest first, and at `most` so many."""
        if not self.has_memory and monotonic() - self._looked > LOOK_AGAIN:
            await self._look_for_memory()
        if store := self._memory.lasting:
            news = await _in_time(store.run(visibility.erasures_since, self._cursor))
            self._cursor = news.cursor
            self._make_due(news.keys)
        due = iter(list(islice(reversed(self._due), most)))
        while batch := list(islice(due, BATCH)):
            await self.check(batch)

    async def check(self, alerts: Iterable[Alert]) -> bool:
        """Take what is erased out of these alerts. True if there was anything."""
        verdicts = {alert: alert.verdict for alert in alerts}
        worded = {alert: verdict for alert, verdict in verdicts.items() if verdict}
        changed = False
        left = await self.redacted(list(worded.values()))
        for (alert, verdict), kept in zip(worded.items(), left, strict=True):
            if kept is not verdict:
                self.board.redact(alert, kept)
                changed = True
        for alert in verdicts:
            self._due.pop(alert, None)
        return changed

    async def best(self, cases: Sequence[Case], query: Query, count: int) -> list[Case]:
        """The first of the cases in the query's order, checked so that they may be shown."""
        while True:
            chosen = best(cases, query, count)
            if not await self.check(alert for case in chosen for alert in case.posts[:1]):
                return chosen
            self.board.settle()
            still = self.board.matching(query, [c for c in chosen if c.view == query.view])
            gone = set(chosen) - set(still)
            cases = [case for case in cases if case not in gone]

    async def check_case(self, case: Case, reposts: int = 0) -> None:
        """Check the first post of a case, and so many of its latest."""
        self.board.settle()
        while await self.check([*case.posts[:1], *case.latest_posts(reposts)]):
            self.board.settle()

    async def redacted(self, verdicts: Sequence[Verdict]) -> list[Verdict | None]:
        """None for a post that is erased. A verdict that quotes nothing erased is not copied."""
        left = await _in_time(redaction.redacted(self._memory, verdicts))
        return [verdict and self._by_retractions(verdict) for verdict in left]

    async def is_erased(self, letter: DeadLetter) -> bool:
        return await _in_time(redaction.is_erased(self._memory, letter))

    async def sketch(self, verdict: Verdict, index: int) -> bytes | None:
        """The memory's small grey copy of an earlier use's photo."""
        store = self._memory.lasting
        return (
            await _in_time(store.run(visibility.earlier_sketch, verdict, index)) if store else None
        )

    def _by_retractions(self, verdict: Verdict) -> Verdict | None:
        if verdict.id in self._untold and not self.has_memory:
            return None
        # Only the memory can tell a trusted account's post from an archive's entry of the same id.
        gone = [
            index
            for index, use in enumerate(verdict.earlier_uses)
            if use.post_id in self.board.deleted
            if use.standing != "archive" or not self.has_memory
        ]
        return redaction.without(verdict, gone)

    def _make_due(self, keys: Iterable[str]) -> None:
        for key in keys:
            for alert in self._holding.get(key, ()):
                self._due.pop(alert, None)
                self._due[alert] = None

    async def _look_for_memory(self) -> None:
        self._looked = monotonic()
        async with AsyncExitStack() as stack:
            store = Store(self._settings.memory_location, read_only=True)
            if await (await stack.enter_async_context(store)).open():
                self._cursor = (await _in_time(store.run(visibility.erasures_since, None))).cursor
                self._stack, self._memory = stack.pop_all(), Memory(store, None, None)
                self._due = dict.fromkeys(self.board.alerts.values())


async def _in_time(answer: Awaitable[Result]) -> Result:
    try:
        return await asyncio.wait_for(answer, PATIENCE)
    except TimeoutError:
        raise SetupError("The photo memory does not answer, so erasures cannot be seen.") from None
