import random

from hypothesis import given
from hypothesis import strategies as st

from cutline_streams.kafka.checkpoint import MAX_NOTE, Checkpoint


def unfinished(checkpoint, offsets):
    return all(offset >= checkpoint.end or offset in checkpoint.waiting for offset in offsets)


@given(st.sets(st.integers(0, 10**6), max_size=60), st.sampled_from([0, 100, 150, MAX_NOTE]))
def test_a_commit_never_forgets_a_waiting_post_however_small_its_note(offsets, room):
    end = 10**6 + 1
    offset, note = Checkpoint(end, end, sorted(offsets), "id").commit(room)
    assert len(note) <= room
    assert unfinished(Checkpoint.read(offset, note), offsets)


def test_a_note_holds_thousands_of_scattered_posts():
    offsets = sorted(random.Random(0).sample(range(10**9, 10**9 + 100_000), 10_000))
    read = Checkpoint.read(*Checkpoint(2 * 10**9, 2 * 10**9, offsets, "id").commit())
    assert len(read.waiting) > 3000
    assert read.end == read.offset == offsets[len(read.waiting)]


def test_a_note_is_passed_over_once_a_tool_has_moved_the_offset():
    _, note = Checkpoint(9, 20, [9], "id").commit()
    for other in (note, "", None, "null", '{"cutline": 1}'):
        assert Checkpoint.read(4, other) == Checkpoint(4, 4)
