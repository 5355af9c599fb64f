"""Turns a labelled post into a training example, by fetching and encoding it."""

from dataclasses import replace

from cutline_models.errors import BadInput
from cutline_models.messages import Upload
from cutline_models.training.examples import Example
from cutline_streams.formats.inputs import Input, read_label, read_post
from cutline_streams.pipeline.runner import Runner


async def observe(runner: Runner, event: Input, label: str | None) -> Example | BadInput:
    """`label` stands in where the post has none."""
    try:
        fields = event.fields(runner.settings.max_post_bytes)
        post = read_post(fields)
        false = read_label(fields, label)
        fetched = await runner.fetch(post, event.folder)
        answers, _ = await runner.models.perceive(
            Upload(post.text, post.lang, fetched.files, gated=False)
        )
    except BadInput as error:
        return BadInput(error.cause, f"line {event.line}: {error}")
    # Only evidence needs the regions, and they are most of the memory.
    answers = replace(answers, photos=answers.photos[:, :1].copy())
    group = fields.get("group")
    group = post.text if group in (None, "") else str(group)
    return Example(post.text, answers, false, group, fields.get("kind"))
