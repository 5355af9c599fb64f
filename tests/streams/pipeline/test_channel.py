import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline_streams.pipeline.channel import Channel


@settings(max_examples=20)
@given(st.lists(st.integers(0, 1500), max_size=4))
def test_arrays_of_any_size_and_layout_arrive_whole(sides):
    squares = [np.arange(side * side, dtype=np.float32).reshape(side, side) for side in sides]
    arrays = [view for square in squares for view in (square, square.T, square[::2, ::3])]
    one, other = map(Channel, socket.socketpair())
    with ThreadPoolExecutor() as pool:
        pool.submit(one.send, ("text", arrays)).add_done_callback(lambda _: one.close())
        text, received = other.receive()
    assert text == "text"
    assert all(np.array_equal(a, b) for a, b in zip(arrays, received, strict=True))
    with pytest.raises(EOFError):
        other.receive()
    other.close()
