import asyncio
from types import SimpleNamespace

from cutline_streams.platforms.forward.inbox import Record
from cutline_streams.platforms.forward.outbox import Outbox
from cutline_streams.platforms.settings import ForwardSettings
from tests.streams.platforms.events import alert


class Progress:
    def __init__(self):
        self.entries = {}

    async def write(self, changes):
        self.entries = {key: entry for key, entry in (self.entries | changes).items() if entry}


def test_a_backlog_goes_out_surest_first_and_is_not_sorted_again_for_each_notice():
    looked_at = []

    def fold(event):
        looked_at.append(event)
        return event.case_id

    def record(number, priority):
        event = alert(str(number), f"c{number}").model_copy(update={"priority": priority})
        return Record(position=(0, number), event=event)

    async def sent():
        destination = SimpleNamespace(fold=fold, most=100, may_be_own=False)
        outbox, priorities = Outbox(destination, Progress(), ForwardSettings()), []
        outbox.add_alerts([record(number, number * 37 % 200 / 200) for number in range(200)])
        while attempts := await outbox.next():
            (event,) = attempts.notice.alerts
            priorities.append(event.priority)
            await outbox.finish(attempts, {event.id: {}})
            if len(priorities) == 50:
                outbox.add_alerts([record(200, 1)])
        return priorities

    priorities = asyncio.run(sent())
    assert priorities.pop(50) == 1
    assert priorities == [number / 200 for number in reversed(range(200))]
    assert len(looked_at) < 1000
