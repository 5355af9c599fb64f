import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline_models.memory.codes import Codes


@settings(max_examples=50)
@given(st.integers(0, 2**32), st.lists(st.integers(1, 40), min_size=1, max_size=4), st.data())
def test_a_batch_finds_each_codes_copies_among_the_photos_that_are_left(seed, steps, data):
    noise, codes, stored = np.random.default_rng(seed), Codes(), {}
    originals = noise.integers(0, 256, (3, 32), np.uint8)
    for step in steps:
        flips = np.packbits(noise.random((step, 256)) < 0.1, axis=1)
        new = originals[noise.integers(3, size=step)] ^ flips
        rows = [(codes.newest + 2 * at + 1, code.tobytes()) for at, code in enumerate(new)]
        codes.add(rows)
        stored |= rows
    gone = data.draw(st.sets(st.sampled_from(sorted(stored)), min_size=1))
    after = data.draw(st.integers(0, codes.newest))
    codes.drop(gone)
    found = codes.nearest([each.tobytes() for each in originals], 200, 60, after)
    for original, photos in zip(originals, found, strict=True):
        apart = {
            photo: np.bitwise_count(np.frombuffer(code, np.uint8) ^ original).sum()
            for photo, code in stored.items()
            if photo > after and photo not in gone
        }
        assert sorted(photos) == [photo for photo, bits in apart.items() if bits <= 60]
