from hypothesis import given
from hypothesis import strategies as st

from cutline_streams.worker.window import Window

RECORDS = st.sets(st.tuples(st.integers(0, 2), st.integers(0, 50)), min_size=1, max_size=40)


@given(RECORDS.map(sorted).flatmap(st.permutations))
def test_a_partition_advances_over_exactly_its_finished_prefix(finishing):
    window = Window()
    for record in sorted(finishing):
        window.open(*record)
    for done, (partition, offset) in enumerate(finishing, 1):
        window.finish(partition, offset)
        waiting = min((o for p, o in finishing[done:] if p == partition), default=1000)
        prefix = [o + 1 for p, o in finishing[:done] if p == partition and o < waiting]
        assert window.positions.get(partition) == max(prefix, default=None)
    assert len(window) == 0
