import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline_streams.formats.inputs import Input

SECONDS = 1_700_000_000


@pytest.mark.parametrize("per_second", [1, 10**3, 10**6, 10**9])
def test_a_records_time_is_read_in_any_unit(per_second):
    event = Input(b"", time_ms=SECONDS * per_second)
    assert (event.time, event.time_ms) == (SECONDS, 1000 * SECONDS)


@pytest.mark.parametrize("stamp", [-1, 0, 1, 86_400_000, 9_999_999_999_999, 2**63 - 1])
def test_a_time_that_cannot_be_right_is_missing(stamp):
    event = Input(b"", time_ms=stamp)
    assert (event.time, event.time_ms) == (None, 0)


@given(st.integers(-(2**63), 2**63 - 1))
def test_no_stamp_gives_a_time_outside_this_century(stamp):
    event = Input(b"", time_ms=stamp)
    assert event.time is None or 946_684_800 <= event.time <= time.time() + 86_400
    assert Input(b"", time_ms=event.time_ms) == event
