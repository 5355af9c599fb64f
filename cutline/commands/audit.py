"""Commands that look back at what was decided."""

import re
import sys
from collections import Counter
from contextlib import AsyncExitStack, nullcontext
from datetime import datetime
from pathlib import Path
from typing import get_args

import click

from cutline.commands.base import NEW_FILE, command, time
from cutline.settings import Settings
from cutline.terminal import json_line, print_json, progress
from cutline_models.errors import SetupError
from cutline_models.settings import DetectorSettings
from cutline_schemas.dead_letter import Cause
from cutline_schemas.replay_result import Status
from cutline_streams.kafka.settings import KafkaSettings
from cutline_streams.pipeline.settings import MemorySettings, PipelineSettings


def _offsets(text: str) -> tuple[int, tuple[int, int | None]]:
    match = re.fullmatch(r"(\d+):(\d+)(-(\d*))?", text.strip())
    if not match or int(match[4] or match[2]) < int(match[2]):
        raise click.BadParameter(f"{text!r} is not like 0:100-199, 0:100- or 0:100")
    last = match[4] if match[3] else match[2]
    return int(match[1]), (int(match[2]), int(last) + 1 if last else None)


@command(KafkaSettings, DetectorSettings, PipelineSettings)
@click.option("--since", type=time, metavar="TIME", help="The first time, as Kafka has it.")
@click.option("--until", type=time, metavar="TIME", help="The time before which to stop.")
@click.option(
    "--offsets", type=_offsets, metavar="P:FIRST-LAST", multiple=True, help="One a partition."
)
@click.option("--post-id", "post_ids", multiple=True, help="May be repeated.")
@click.option("--pipeline", "fingerprint", metavar="FINGERPRINT", help="Run a recorded pipeline.")
@click.option("--out", type=NEW_FILE, help="Write the results here. A second run resumes.")
async def replay(
    settings: Settings,
    since: datetime | None,
    until: datetime | None,
    offsets: list[tuple[int, tuple[int, int | None]]],
    post_ids: list[str],
    fingerprint: str | None,
    out: Path | None,
) -> int:
    """Judge recorded posts again, and compare with their verdicts.

    The exit status is 0 if all are the same or borderline, 1 if any changed, and otherwise 3 if
    a post, a verdict or a photo is missing or erased.
    """
    import structlog

    from cutline_models.detector import Detector
    from cutline_streams.audit import plan as plans
    from cutline_streams.audit.pipelines import restore_pipeline
    from cutline_streams.audit.replay import replay as run
    from cutline_streams.kafka.reader import TopicReader
    from cutline_streams.pipeline.runner import Runner

    log = structlog.get_logger()
    if len(dict(offsets)) < len(offsets):
        raise SetupError("--offsets takes one range for each partition")
    if since and until and since >= until:
        raise SetupError("--since must be earlier than --until")
    selection = plans.Selection(
        since=since, until=until, offsets=dict(offsets), post_ids=set(post_ids)
    )
    with TopicReader(settings, settings.posts_topic) as reader:
        detector = (
            restore_pipeline(settings, settings, fingerprint) if fingerprint else Detector(settings)
        )
        plan = plans.make_plan(reader, selection, detector.pipeline)
        plan, statuses, seen = plans.resume(plan, out, reader) if out else (plan, Counter(), set())
    for gap in plan.gaps:
        log.warning(gap)
    async with Runner(detector, settings, mode="audit") as runner:
        with (
            out.open("ab") if out else nullcontext(sys.stdout.buffer) as file,
            progress("replaying") as step,
        ):
            async for results in run(runner, settings, plan):
                file.write(b"".join(map(json_line, results)))
                file.flush()
                statuses.update(result.status for result in results)
                seen |= {result.post_id or "" for result in results} & selection.post_ids
                step()
    if unseen := selection.post_ids - seen:
        log.warning(
            "not on the topic in this range, or removed by retention", post_ids=sorted(unseen)
        )
    log.info("compared", **{status: statuses[status] for status in get_args(Status)})
    if statuses["changed"]:
        return 1
    return 3 if plan.gaps or unseen or not statuses or set(statuses) - {"same", "borderline"} else 0


@command(KafkaSettings, MemorySettings)
@click.option(
    "--cause",
    "causes",
    type=click.Choice(get_args(Cause)),
    metavar="CAUSE",
    multiple=True,
    help="May be repeated. Default: image_unavailable, model_failed and output_too_large.",
)
@click.option("--post-id", "post_ids", multiple=True, help="Only these, even if redriven before.")
@click.option("--dry-run", is_flag=True, help="List the dead letters and send nothing.")
async def redrive(
    settings: Settings, causes: list[Cause], post_ids: list[str], dry_run: bool
) -> int:
    """Put dead letters' posts back on the topic, each once."""
    import structlog

    from cutline_streams.audit.redrive import PASSING_CAUSES
    from cutline_streams.audit.redrive import redrive as run
    from cutline_streams.pipeline.memory import open_memory

    if settings.shadow:
        raise SetupError("A shadow's posts cannot be redriven: the live workers would get them too")
    status = 0
    chosen = causes or (get_args(Cause) if post_ids else PASSING_CAUSES)
    async with AsyncExitStack() as stack:
        memory = await open_memory(stack, settings, "audit")
        step = stack.enter_context(progress("redriving"))
        async for letter, problem in run(settings, chosen, post_ids, dry_run, memory):
            if problem:
                status = 1
                structlog.get_logger().error("not sent", post_id=letter.post_id, why=problem)
            else:
                print_json(letter.model_copy(update={"original": None}))
                step()
    return status


@command(KafkaSettings)
@click.argument("fingerprint", required=False)
def pipelines(settings: Settings, fingerprint: str | None) -> None:
    """List the pipelines that workers have run, or the one with FINGERPRINT."""
    from cutline_streams.audit.pipelines import find_pipeline, recorded_pipelines

    records = (
        [find_pipeline(settings, fingerprint)]
        if fingerprint
        else recorded_pipelines(settings).values()
    )
    for record in records:
        print_json(record.pipeline)
