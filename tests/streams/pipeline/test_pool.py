import asyncio
import os
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from cutline_models.errors import BadInput, SetupError
from cutline_streams.pipeline import child
from cutline_streams.pipeline.pool import Pool


def echo(broken, batch):
    if "crash" in batch:
        os._exit(3)
    if "hang" in batch:
        time.sleep(600)
    if "raise" in batch or Path(broken).exists():
        raise ValueError("no")
    return [(item, len(batch)) for item in batch]


def handler(broken):
    return partial(echo, broken)


def missing_model():
    raise SetupError("there is no such model")


def threads(batch):
    import torch

    return [torch.get_num_threads()] * len(batch)


def thread_reporter():
    return threads


def run(work, factory, wait=0.05):
    async def staged():
        with closing(Pool("test", factory, lambda: "probe", wait, 1, {})) as stage:
            stage.batches.size = 4
            await stage.add_process()
            return await work(stage)

    return asyncio.run(staged())


def test_a_full_batch_goes_at_once_and_a_partial_one_after_its_wait(tmp_path):
    async def work(stage):
        tasks = [asyncio.create_task(stage(number)) for number in range(6)]
        await asyncio.gather(*tasks[:4])
        return [task.done() for task in tasks], await asyncio.gather(*tasks)

    early, results = run(work, partial(handler, tmp_path / "broken"), wait=1)
    assert early == [True] * 4 + [False] * 2
    assert results == [(0, 4), (1, 4), (2, 4), (3, 4), (4, 2), (5, 2)]


@pytest.mark.parametrize(
    ("poison", "said"), [("crash", "crashed"), ("hang", "hung"), ("raise", "raised")]
)
def test_a_poison_post_is_blamed_and_its_neighbours_are_not(tmp_path, poison, said):
    async def work(stage):
        return await asyncio.gather(*map(stage, ["a", poison, "b"]), return_exceptions=True)

    first, blamed, last = run(work, partial(handler, tmp_path / "broken"))
    assert (first[0], last[0]) == ("a", "b")
    assert isinstance(blamed, BadInput)
    assert blamed.cause == "model_failed"
    assert said in blamed.message


def test_a_stage_that_fails_for_everyone_blames_no_one_and_waits(tmp_path):
    async def work(stage):
        (tmp_path / "broken").touch()
        results = asyncio.gather(*map(stage, "ab"))
        await asyncio.sleep(3)
        assert not results.done()
        (tmp_path / "broken").unlink()
        return await results

    assert run(work, partial(handler, tmp_path / "broken")) == [("a", 2), ("b", 2)]


def test_a_child_keeps_to_the_cpu_quota_and_its_threads_do_not_spin(monkeypatch, capfd):
    for name in ("OMP_WAIT_POLICY", "OMP_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OMP_DISPLAY_ENV", "VERBOSE")
    monkeypatch.setattr(child, "cores", lambda: 1)
    assert run(lambda stage: stage("threads"), thread_reporter) == 1
    assert "GOMP_SPINCOUNT = '0'" in capfd.readouterr().err


def test_a_model_that_does_not_load_stops_the_start():
    with pytest.raises(SetupError, match="no such model"):
        run(None, missing_model)
