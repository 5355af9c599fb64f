"""A judge that cannot load pauses the work."""

import asyncio

from cutline.settings import load_settings
from cutline_models.errors import SetupError
from cutline_streams.pipeline.models import ModelPools
from tests.models.judge.hearings import hearing, use
from tests.support.stand_in import StandIn


class Late(StandIn):
    """Its judge fails to load twice."""

    def judge(self):
        attempts = self.settings.cache_dir / "attempts"
        with attempts.open("a") as file:
            file.write("x")
        if len(attempts.read_text()) == 1:
            raise SetupError("the model did not download")
        if len(attempts.read_text()) == 2:
            raise MemoryError
        return super().judge()


def test_posts_wait_for_the_judge_and_none_is_blamed(tmp_path):
    async def judged():
        settings = load_settings(cache_dir=tmp_path)
        pools = ModelPools(Late(settings), settings)
        try:
            return await pools.judge(hearing("Taken elsewhere", use("A parade")))
        finally:
            pools.close()

    assert asyncio.run(judged())[0].kind == "story"
    assert (tmp_path / "attempts").read_text() == "xxx"
