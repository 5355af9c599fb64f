"""How fast the photo memory finds a photo's nearest neighbours, and what it takes to hold them.

    python -m benchmarks.lookup embedded 1000000
    python -m benchmarks.lookup postgresql 1000000

The vectors are synthetic, and shaped like the finder's: two photos of one topic have a cosine of
about 0.25. Each query is a stored vector, moved to a cosine of 0.7 to 0.95 as edits move one.
"""

import argparse
import tempfile
import time
import tracemalloc
from contextlib import ExitStack, closing

import numpy as np

from cutline_models.copies.finder import LABEL
from cutline_models.copies.messages import Seen, Sketch
from cutline_models.memory import photo_index
from cutline_models.memory.opening import admit, connect
from cutline_models.memory.postgres import INDEX
from cutline_models.memory.recall import Sighting, recall
from cutline_models.runtime.checkpoints import digest_of
from cutline_schemas.verdict import JudgedPost, Photo
from tests.support.postgres import Postgres

WIDTH, JPEG_BYTES, POINTS_BYTES, QUERIES, SAMPLE, STEP = 256, 3500, 3700, 500, 2000, 1000
COLUMNS = "code, embedding, finder, name, sketch, pdq, points"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", choices=["embedded", "postgresql"])
    parser.add_argument("photos", type=int)
    options = parser.parse_args()
    with ExitStack() as stack:
        if options.store == "embedded":
            places = [stack.enter_context(tempfile.TemporaryDirectory()) for _ in range(2)]
        else:
            tuning = "shared_buffers=1GB", "maintenance_work_mem=2GB", "max_wal_size=8GB"
            server = stack.enter_context(Postgres(*tuning, "max_parallel_maintenance_workers=0"))
            places = [server.database() for _ in range(2)]
        disk(places[0])
        queries = fill(places[1], options.photos)
        look_up(connect(places[1]), queries, options.store == "postgresql")


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def disk(place):
    noise = np.random.default_rng(1)
    with closing(connect(place)) as database:
        with database.transaction():
            admit(database, create=True)
            empty = database.size()
            for number, vector in enumerate(unit(noise.standard_normal((SAMPLE, WIDTH)))):
                sketch = Sketch(*map(noise.bytes, (32, JPEG_BYTES, POINTS_BYTES)))
                photo, text = Photo(sha256=noise.bytes(32).hex()), noise.bytes(70).hex()
                post = JudgedPost(text=text, author_id=str(number), images=[photo])
                recall(database, Sighting(str(number), post, {0: Seen(sketch, vector, LABEL)}))
            database.scrub()
        with database.transaction():
            each = (database.size() - empty) / SAMPLE
    print(f"disk: {each / 1000:.1f} GB a million posts, each with a photo of its own", flush=True)


def fill(place, count, finder=LABEL):
    """In bulk and without sketches, which a look-up does not read. Returns ids with queries."""
    noise, queries, is_postgres = np.random.default_rng(0), [], "://" in place
    topics = unit(noise.standard_normal((5000, 64)) @ noise.standard_normal((64, WIDTH)))
    values = ", ".join([f"(?, ?, '{digest_of(finder)}', '', ?, ?, ?)"] * STEP)
    with closing(connect(place)) as database, database.transaction():
        admit(database, create=True)
        if is_postgres:
            database.run("DROP INDEX photo_codes")
        for start in range(0, count, STEP):
            own = unit(noise.random((STEP, WIDTH), np.float32) - 0.5)
            batch = unit(0.5 * topics[noise.integers(len(topics), size=STEP)] + 0.75**0.5 * own)
            rounded = np.round(127 * batch / np.abs(batch).max(1, keepdims=True)).astype(np.int8)
            codes = (database.code(photo_index.code(vector)) for vector in batch)
            pairs = zip(codes, map(bytes, rounded), strict=True)
            rows = (value for pair in pairs for value in (*pair, b"", b"", b""))
            database.run(f"INSERT INTO photos ({COLUMNS}) VALUES {values}", *rows)
            for at in range(-(-QUERIES * STEP // count)):
                angle, away = np.arccos(noise.uniform(0.7, 0.95)), noise.standard_normal(WIDTH)
                moved = np.cos(angle) * batch[at] + np.sin(angle) * unit(away)
                queries.append((start + at + 1, Seen(None, unit(moved), finder)))
        if is_postgres:
            database.run(INDEX)
            database.run("ANALYZE photos")
    return queries


def look_up(database, queries, is_postgres):
    tracemalloc.start()
    with database.transaction():
        photo_index.candidates(database, queries[0][1])
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    times, found = [], 0
    for wanted, seen in queries:
        started = time.perf_counter()
        with database.transaction():
            nearest = photo_index.candidates(database, seen)
        times.append(1000 * (time.perf_counter() - started))
        found += wanted in nearest
    middle, worst = np.percentile(times, [50, 99])
    print(f"lookup: median {middle:.1f} ms, p99 {worst:.1f} ms")
    print(f"recall: {found / len(queries):.1%} of {len(queries)} among those that are verified")
    print(f"RAM: {held / 1e6:.0f} MB in the worker")
    if is_postgres:
        with database.transaction():
            ((size,),) = database.run("SELECT pg_relation_size('photo_codes')")
        print(f"index: {size / 1e6:.0f} MB, which should fit in the server's memory")


if __name__ == "__main__":
    main()
