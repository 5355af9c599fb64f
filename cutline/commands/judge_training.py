"""Commands that train the judge."""

import click

COMMANDS: list[click.Command] = []
