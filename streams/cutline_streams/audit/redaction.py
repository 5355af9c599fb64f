"""Takes erased words out of verdicts that were published, before they are shown again."""

import asyncio
from collections.abc import Collection, Sequence

from cutline_models.memory import visibility
from cutline_models.memory.history import Stamp
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.verdict import Verdict
from cutline_streams.pipeline.memory import Memory

_ERASED = "The earlier use that this verdict rests on has been erased."


async def redacted(memory: Memory, verdicts: Sequence[Verdict]) -> list[Verdict | None]:
    """None for a post that has been erased or made private. Only what is known to be gone goes."""
    if not (store := memory.lasting):
        return list(verdicts)
    found = await asyncio.gather(*(store.run(visibility.gone_uses, v, False) for v in verdicts))
    return [
        None if gone is None else without(v, gone) for v, gone in zip(verdicts, found, strict=True)
    ]


async def is_erased(memory: Memory, letter: DeadLetter) -> bool:
    """Whether a dead letter's post has been deleted, erased or made private."""
    if not (memory.lasting and letter.post_id):
        return False
    return await memory.lasting.run(visibility.is_gone, letter.post_id, None, letter.failed_at)


async def is_outdated(memory: Memory, stamp: Stamp) -> bool:
    """Whether a post's record has been erased, or replaced by a later one."""
    if not memory.lasting:
        return False
    return await memory.lasting.run(visibility.is_outdated, stamp)


def rests_on(verdict: Verdict, gone: Collection[int]) -> bool:
    return 0 in gone and any(item.kind == "earlier_use" for item in verdict.evidence)


def without(verdict: Verdict, gone: Collection[int]) -> Verdict:
    """A copy with no word of the earlier uses at these indexes."""
    changes: dict[str, object] = {
        "earlier_uses": [use for at, use in enumerate(verdict.earlier_uses) if at not in gone]
    }
    if rests_on(verdict, gone):
        blank = {"question": "Does the post fit the photo's earlier use?", "rival": None}
        changes["explanation"] = _ERASED
        changes["evidence"] = [
            item.model_copy(update={**blank, "answer": "no" if item.weight > 0 else "yes"})
            if item.kind == "earlier_use"
            else item
            for item in verdict.evidence
        ]
    return verdict.model_copy(update=changes) if gone else verdict
