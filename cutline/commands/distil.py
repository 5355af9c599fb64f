"""The command that trains a claim encoder."""

from pathlib import Path

import click

from cutline.commands.base import FILE, NEW_FILE, command
from cutline.settings import Settings
from cutline_models.settings import ModelSettings


@command(ModelSettings)
@click.argument("captions", type=FILE)
@click.option("--out", type=NEW_FILE, default="claims.safetensors", show_default=True)
@click.option("--epochs", type=click.IntRange(1), default=2, show_default=True)
def distil(settings: Settings, captions: Path, out: Path, epochs: int) -> None:
    """Train a fast claim encoder for the backbone, to pass as --claim-encoder.

    CAPTIONS is a text file with one caption a line. It needs no photos and no labels.
    """
    from cutline_models.detector import Detector
    from cutline_models.training.distillation import distil_captions
    from cutline_streams.formats.files import text_lines

    lines = list(dict.fromkeys(filter(None, map(str.strip, text_lines(captions)))))
    out.parent.mkdir(parents=True, exist_ok=True)
    cosine = distil_captions(Detector(settings, training=True), lines, epochs, out)
    click.echo(f"{out}: a mean cosine of {cosine:.3f} to the padded tower, on claims it never saw")
