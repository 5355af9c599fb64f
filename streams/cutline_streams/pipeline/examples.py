"""Turns a labelled post into a training example, by fetching and encoding it."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from cutline_models.errors import BadInput
from cutline_models.messages import Upload
from cutline_models.training.examples import Example
from cutline_models.training.foils import Foil, foils
from cutline_streams.formats.inputs import Input, read_label, read_post
from cutline_streams.pipeline.runner import Runner


async def observe(
    runner: Runner, event: Input, label: str | None, gated: bool = False
) -> Example | BadInput:
    """`label` stands in where the post has none."""
    try:
        fields = event.fields(runner.settings.max_post_bytes)
        post = read_post(fields)
        false = read_label(fields, label)
        fetched = await runner.fetch(post, event.folder)
        answers, _ = await runner.models.perceive(
            Upload(post.text, post.lang, fetched.files, gated)
        )
    except BadInput as error:
        return BadInput(error.cause, f"line {event.line}: {error}")
    # Only evidence needs the regions, and they are most of the memory.
    answers = replace(answers, photos=answers.photos[:, :1].copy())
    group = fields.get("group")
    group = post.text if group in (None, "") else str(group)
    return Example(post.text, answers, false, group, fields.get("kind"))


async def with_foils(runner: Runner, examples: Sequence[Example]) -> list[Example]:
    """A foil takes its photo's embedding from the honest post, so only its caption is encoded."""
    made = foils(
        [
            (each.text, each.answers.caption.claims if _can_be_foiled(each) else ())
            for each in examples
        ]
    )
    result = []
    for start in range(0, len(examples), 64):
        pairs = zip(examples[start : start + 64], made[start : start + 64], strict=True)
        result += await asyncio.gather(*(_with_foil(runner, *pair) for pair in pairs))
    return result


def _can_be_foiled(example: Example) -> bool:
    """A generative answerer would need the photo again."""
    answers = example.answers
    return not example.out_of_context and bool(answers.indexes) and answers.votes is None


async def _with_foil(runner: Runner, honest: Example, foil: Foil | None) -> Example:
    if foil is None:
        return honest
    prepared = await runner.models.prepare(Upload(foil.text, None, [], gated=False))
    if not prepared.caption.claims:
        return honest
    read, _ = await runner.models.encode(prepared)
    answers = replace(read, indexes=honest.answers.indexes, photos=honest.answers.photos)
    return replace(
        honest, foil=Example(foil.text, answers, True, honest.group, changed=foil.changed)
    )
