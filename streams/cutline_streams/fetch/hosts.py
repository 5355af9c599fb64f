"""Which image hosts are failing, when each may be asked again, and how long a photo is awaited."""

import asyncio
import math
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

import structlog

from cutline_models.errors import Unavailable
from cutline_streams.fetch.download import Busy
from cutline_streams.fetch.settings import FetchSettings
from cutline_streams.fetch.wait import Wait

log = structlog.get_logger()

DOWN_AFTER = 3
"""Failures in a row after which a host counts as down."""
HOPELESS_AFTER = 1000
"""Failures in a row after which a photo may be given up with no request of its own."""
SLOW = 2
"""Seconds of silence that end a first request to a host that is down."""
LONGEST_HOLD = 300
"""The most seconds for which one `Retry-After` is obeyed."""
WORKER_DEADLINES = 600, 6 * 3600
FILE_DEADLINES = 60, 300
"""The default seconds to wait for a failing photo, and for one whose host is in an outage."""
_REMEMBERED = 10_000


class Health:
    """The latest run of failures, at one host or at all of them together."""

    def __init__(self) -> None:
        self.failures = 0
        self.down_since = 0.0
        self.back_at = -math.inf
        """When the latest outage ended. A few failures within seconds are no outage."""

    @property
    def down(self) -> bool:
        return self.failures >= DOWN_AFTER

    def record(self, failed: bool) -> None:
        if not failed and self.down and monotonic() - self.down_since > 30:
            self.back_at = monotonic()
        self.failures = self.failures + 1 if failed else 0
        if self.failures == DOWN_AFTER:
            self.down_since = monotonic()


class Host(Health):
    """While a stranger's host is down, its failed photos take turns to probe it, one at a time.

    A photo that has had no request still gets one, since it may be the others that are at fault.
    Only the host's own `Retry-After` holds that back.
    """

    def __init__(self, name: str, own: bool, slots: int) -> None:
        super().__init__()
        self.name = name
        self.own = own
        self.slots = asyncio.Semaphore(slots)
        self.served = 0
        self.answered = False
        """Whether it has ever given a status, even an error's."""
        self.asked_to_wait = False
        self.failure: str | None = None
        self._held_until = self._next_probe = 0.0
        self._requests: dict[object, float] = {}

    def is_probed(self, wait: Wait) -> bool:
        """Whether this photo must take its turn as a probe."""
        return self.down and not self.own and bool(wait.failure or self.asked_to_wait)

    def admits(self, wait: Wait) -> bool:
        return monotonic() >= max(self._held_until, self._next_probe * self.is_probed(wait))

    def is_jammed(self, wait: Wait) -> bool:
        """Whether every slot is taken by requests that get nowhere. Only a probe then queues."""
        if self.own or self.is_probed(wait) or not (self.slots.locked() and self._requests):
            return False
        return self.down or monotonic() - sum(self._requests.values()) / len(self._requests) > SLOW

    @contextmanager
    def asking(self, wait: Wait) -> Iterator[None]:
        key, now = object(), monotonic()
        if self.is_probed(wait):
            self._next_probe = now + min(max((now - self.down_since) / 4, 0.25), 10)
        self._requests[key] = now
        try:
            yield
        finally:
            del self._requests[key]

    def succeeded(self) -> None:
        was_back = self.back_at
        self.record(failed=False)
        if self.back_at > was_back:
            log.info("image host is back", host=self.name)
        self.served += 1
        self.answered, self.asked_to_wait = True, False

    def failed(self, error: Unavailable) -> None:
        self.record(failed=True)
        self.failure = str(error)
        if self.failures == DOWN_AFTER:
            (log.error if self.own else log.warning)(
                "image host is failing, its posts wait", host=self.name, why=self.failure
            )
        if isinstance(error, Busy):
            self.answered = True
            if error.retry_after and (self.down or error.status == 429):
                self.asked_to_wait = True
                until = monotonic() + min(error.retry_after, LONGEST_HOLD)
                self._held_until = max(self._held_until, until)


class Hosts:
    """The hosts that were asked most recently, by name."""

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings
        self._known: OrderedDict[str, Host] = OrderedDict()
        self.together = Health()
        """Down when no host answers at all, as when our own way out is broken."""

    def __getitem__(self, name: str) -> Host:
        if name not in self._known:
            own = name in self._settings.own_hosts
            self._known[name] = Host(name, own, self._settings.fetches_per_host)
            if len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
        self._known.move_to_end(name)
        return self._known[name]

    def is_overdue(self, wait: Wait, in_worker: bool) -> bool:
        """Whether to give the photo up, if it cannot be had now."""
        host, now = self[wait.host], monotonic()
        if host.own and (host.down or wait.strikes < 3):
            return False
        if not (wait.failure or host.asked_to_wait or host.failures >= HOPELESS_AFTER):
            return False
        if self._settings.fetch_deadline:
            # A `Retry-After` that ends past the deadline is not waited out.
            return max(now, wait.due - 60) > wait.since + self._settings.fetch_deadline
        short, long = WORKER_DEADLINES if in_worker else FILE_DEADLINES
        expected_back = (host.answered or self.together.down) if in_worker else host.served > 0
        if host.asked_to_wait or (host.down and expected_back):
            return now > wait.since + long
        fair_start = max(wait.since, host.back_at, self.together.back_at)
        return now > min(fair_start + short, wait.since + long)
