"""Commands that connect Cutline to a platform."""

import click

COMMANDS: list[click.Command] = []
