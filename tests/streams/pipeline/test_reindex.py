import asyncio
import os
from contextlib import closing

import pytest

from cutline_models.copies.messages import Seen
from cutline_models.copies.sketch import sketch
from cutline_models.errors import SetupError
from cutline_models.memory import photo_index
from cutline_models.memory.opening import admit, connect
from cutline_streams.pipeline import reindex
from cutline_streams.pipeline.store import Store
from tests.support.photos import photo
from tests.support.stand_in import StandIn, find

CAT, ROCKET = sketch(photo("cat")), sketch(photo("rocket"))
PHOTOS = 60


class Models:
    finder = StandIn.finder_label

    def __init__(self, lasts=PHOTOS):
        self.embedded, self._lasts = 0, lasts

    async def embed_sketch(self, sketch):
        if self.embedded == self._lasts:
            raise InterruptedError
        self.embedded += 1
        return find([sketch.jpeg])[0]


@pytest.fixture
def released(location, monkeypatch):
    """With a backbone's embeddings, as a migration leaves them. The last photo is the cat."""
    monkeypatch.setattr(reindex, "BATCH", 4)
    with closing(connect(location)) as database, database.transaction():
        admit(database, create=True)
        for each in [ROCKET] * (PHOTOS - 1) + [CAT]:
            database.run(
                """INSERT INTO photos (code, embedding, name, pdq, sketch, points)
                VALUES (?, ?, 'file', ?, ?, ?)""",
                *(database.code(os.urandom(128)), os.urandom(1024)),
                *(each.pdq, each.jpeg, each.points),
            )
    return location


async def cats(location, models, read_only=False):
    async with Store(location, read_only=read_only) as store:
        await store.open()
        await reindex.reindex(store, models)
        cat = Seen(CAT, *find([CAT.jpeg]), models.finder)
        return [copy.photo for copy in await store.run(photo_index.find, cat)]


def test_a_run_that_is_cut_short_resumes_and_a_finished_one_costs_nothing(released):
    with pytest.raises(InterruptedError):
        asyncio.run(cats(released, Models(lasts=30)))
    second, third = Models(), Models()
    assert asyncio.run(cats(released, second)) == asyncio.run(cats(released, third)) == [PHOTOS]
    assert PHOTOS - 30 <= second.embedded <= PHOTOS - 30 + reindex.BATCH
    assert third.embedded == 0


def test_workers_share_the_work_and_each_finds_what_another_embedded(released):
    workers = [Models() for _ in range(3)]

    async def together():
        return await asyncio.gather(*(cats(released, models) for models in workers))

    assert asyncio.run(together()) == [[PHOTOS]] * 3
    assert sum(models.embedded for models in workers) < 2.5 * PHOTOS


def test_a_reader_indexes_a_released_memory_but_not_that_of_running_workers(released):
    assert asyncio.run(cats(released, Models(), read_only=True)) == [PHOTOS]
    newer = Models()
    newer.finder = "newer@2"
    with pytest.raises(SetupError, match="indexed by another release"):
        asyncio.run(cats(released, newer, read_only=True))
    assert asyncio.run(cats(released, newer)) == [PHOTOS]
