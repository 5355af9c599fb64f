"""On a large machine, the memory's transactions run in a process of their own."""

import asyncio
import os
import signal

import pytest

from cutline_models.errors import BadInput
from cutline_models.memory.keys import key_of
from cutline_models.memory.trust import is_trusted, trust_only
from cutline_streams.pipeline.store import Store


def process_id(database):
    return os.getpid()


def die_once(database, mark):
    trust_only(database, ["lost"] if not mark.exists() else ["kept"])
    if not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)


def refuse(database):
    raise BadInput("invalid_post", "no")


def fail(database):
    trust_only(database, ["undone"])
    raise LookupError("our own fault")


def trusted(database, *authors):
    return [is_trusted(database, key_of("author", each)) for each in authors]


def in_child(location, use):
    async def run():
        async with Store(location) as store:
            await store.open(create=True)
            await store.move_to_child()
            await use(store)

    asyncio.run(asyncio.wait_for(run(), 120))


def test_a_batch_whose_process_is_killed_is_done_again(location, tmp_path):
    async def use(store):
        first = await store.run(process_id)
        _, second = await asyncio.gather(
            store.run(die_once, tmp_path / "mark"), store.run(process_id)
        )
        assert len({os.getpid(), first, second}) == 3
        assert await store.run(trusted, "lost", "kept") == [False, True]

    in_child(location, use)


def test_bad_input_fails_its_own_job_and_a_fault_undoes_its_batch(location):
    async def use(store):
        refused, kept = store.run(refuse), store.run(trust_only, ["kept"])
        await kept
        with pytest.raises(BadInput):
            await refused
        with pytest.raises(LookupError, match="our own fault"):
            await store.run(fail)
        assert await store.run(trusted, "undone", "kept") == [False, True]

    in_child(location, use)
