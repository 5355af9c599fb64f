"""The `cutline` command. Each command imports what it needs only when it runs."""

import click

from cutline.commands import (
    audit,
    calibration,
    demo,
    desk,
    distil,
    judge,
    judge_training,
    memory,
    platforms,
    review,
    setup,
    stream,
    training,
)
from cutline_models.runtime.hardware import stop_spinning


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="cutline")
def main() -> None:
    """Flags posts that pair a real photo with a caption that does not belong to it.

    Each setting is a flag or a variable: --batch-size is CUTLINE_BATCH_SIZE.
    """
    stop_spinning()


for command in (
    demo.demo,
    judge.check,
    judge.scan,
    memory.memory,
    setup.models,
    setup.topics,
    setup.doctor,
    stream.worker,
    stream.send,
    stream.tail,
    audit.replay,
    audit.redrive,
    audit.pipelines,
    training.train,
    training.evaluate,
    calibration.calibrate,
    calibration.train_gate,
    distil.distil,
    judge_training.train_judge,
    judge_training.rebuild_judge,
    desk.desk,
    review.review,
    desk.report,
    platforms.follow,
    platforms.forward,
):
    main.add_command(command)
