"""A harmless hearing. A judge that fails on it is itself at fault."""

from cutline_models.judge.messages import Hearing
from cutline_models.memory.uses import Use
from cutline_schemas.verdict import JudgedPost


def hearing() -> Hearing:
    earlier = Use(0, "probe", "A ship crosses the harbour", None, "archive")
    return Hearing(JudgedPost(text="A boat on a lake", images=[]), None, {}, [earlier], None)
