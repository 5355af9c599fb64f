import asyncio

from hypothesis import given
from hypothesis import strategies as st

from cutline_streams.pipeline.turns import Turns


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 5), st.booleans()), max_size=20))
def test_tasks_pass_in_order_whatever_their_pace_and_whoever_drops_out(tasks):
    turns, passed = Turns(), []

    async def work(number, key, ticks, drops_out):
        with turns.take(key) as turn:
            for _ in range(ticks):
                await asyncio.sleep(0)
            if not drops_out:
                await turn.wait()
                passed.append((key, number))

    async def main():
        await asyncio.gather(*(work(number, *task) for number, task in enumerate(tasks)))
        for _ in range(len(tasks) + 2):
            await asyncio.sleep(0)

    asyncio.run(main())
    wanted = [(key, number) for number, (key, _, drops_out) in enumerate(tasks) if not drops_out]
    assert sorted(passed, key=lambda each: each[0]) == sorted(wanted)
    assert not turns._last
