"""How fast the photo memory finds a photo's nearest neighbours, and what it takes to hold them.

    python -m benchmarks.lookup embedded 100000
    python -m benchmarks.lookup postgresql 1000000

The vectors are synthetic, and shaped like SigLIP's: any two have a cosine of about 0.5, and two of
one topic about 0.7. Each query is a stored vector, moved to a cosine of 0.75 to 0.95 as edits move
one. Each photo has a sketch of the usual size, and the memory's own code writes its post and use.
"""

import argparse
import tempfile
import time
import tracemalloc
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np

from cutline_models.copies.messages import Seen, Sketch
from cutline_models.memory import photo_index
from cutline_models.memory.opening import admit, connect
from cutline_models.memory.postgres import INDEX
from cutline_models.memory.recall import Sighting, recall
from cutline_schemas.verdict import JudgedPost, Photo
from tests.support.postgres import Postgres

WIDTH, JPEG_BYTES, POINTS_BYTES, QUERIES, SAMPLE = 1024, 3500, 3700, 1000, 2000
COLUMNS = "code, embedding, sketch, name, pdq, points"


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
        small, large = (connect(place) for place in places)
        for database in (small, large):
            with database.transaction():
                admit(database, "synthetic@1")
        disk(small)
        queries = fill(large, options.photos, options.store == "postgresql")
        large.close()
        look_up(connect(places[1]), queries, options.store == "postgresql")


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def vectors(noise, count, shape):
    topics = shape.topics[noise.integers(len(shape.topics), size=count)]
    own = unit(noise.standard_normal((count, WIDTH), np.float32))
    return unit(0.5**0.5 * shape.mean + 0.2**0.5 * topics + 0.3**0.5 * own)


def space(noise):
    """Topics lie in a space of 64 dimensions, so some are akin."""
    axes = noise.standard_normal((64, WIDTH), np.float32)
    topics = unit(noise.standard_normal((5000, 64), np.float32) @ axes)
    return SimpleNamespace(mean=unit(noise.standard_normal(WIDTH, np.float32)), topics=topics)


def disk(database):
    noise = np.random.default_rng(1)
    with database.transaction():
        empty = database.size()
        for number, vector in enumerate(unit(noise.standard_normal((SAMPLE, WIDTH)))):
            seen = Seen(Sketch(*map(noise.bytes, (32, JPEG_BYTES, POINTS_BYTES))), vector)
            photo = Photo(sha256=noise.bytes(32).hex())
            post = JudgedPost(text=noise.bytes(70).hex(), author_id=str(number), images=[photo])
            recall(database, Sighting(str(number), post, True, time.time(), {0: seen}))
        database.scrub()
    with database.transaction():
        each = (database.size() - empty) / SAMPLE
    print(f"disk: {each / 1000:.1f} GB a million posts, each with a photo of its own", flush=True)


def fill(database, count, is_postgres):
    """In bulk, with the index built at the end. PostgreSQL keeps sketches apart, so gets none."""
    noise = np.random.default_rng(0)
    shape, queries, step = space(noise), [], min(count, 10_000)
    if is_postgres:
        with database.transaction():
            database.run("DROP INDEX photo_codes")
    for start in range(0, count, step):
        batch = vectors(noise, step, shape)
        rounded = np.round(127 * batch / np.abs(batch).max(1, keepdims=True)).astype(np.int8)
        sketch = b"" if is_postgres else bytes(JPEG_BYTES + POINTS_BYTES)
        rows = [
            (database.code(photo_index.code(vector)), stored.tobytes(), sketch)
            for vector, stored in zip(batch, rounded, strict=True)
        ]
        with database.transaction():
            for at in range(0, step, 10):
                values = ", ".join(["(?, ?, ?, '', '', '')"] * len(rows[at : at + 10]))
                statement = f"INSERT INTO photos ({COLUMNS}) VALUES {values}"
                database.run(statement, *(value for row in rows[at : at + 10] for value in row))
        for place in range(QUERIES * step // count):
            # An edit keeps what all photos have in common, and loses some of the rest.
            lost = np.arccos(2 * noise.uniform(0.75, 0.95) - 1)
            own = batch[place] - 0.5**0.5 * shape.mean
            away = 0.5**0.5 * unit(noise.standard_normal(WIDTH))
            moved = 0.5**0.5 * shape.mean + np.cos(lost) * own + np.sin(lost) * away
            queries.append((start + place + 1, unit(moved).astype(np.float16)))
    if is_postgres:
        with database.transaction():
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
    for wanted, vector in queries:
        started = time.perf_counter()
        with database.transaction():
            nearest = photo_index.candidates(database, vector)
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
