"""What all commands share: flags made from the settings, logs, and how errors end."""

import errno
import functools
import inspect
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from cutline.settings import LogSettings, Settings, flag, load_settings
from cutline.terminal import plain
from cutline_models.errors import BadInput, SetupError
from cutline_schemas.times import parse_time

FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


class Failure(click.ClickException):
    exit_code = 2


def command(*groups: type[BaseModel]) -> Callable[[Callable[..., Any]], click.Command]:
    """Make a command with a flag for each setting of the groups.

    The function gets the `Settings` first. It may be async, and may return an exit status.
    """
    groups += (LogSettings,)
    names = dict.fromkeys(name for group in groups for name in group.model_fields)

    def decorate(function: Callable[..., Any]) -> click.Command:
        @functools.wraps(function)
        def run(**arguments: Any) -> None:
            import asyncio

            from cutline.logs import configure_logging

            flags = {name: arguments.pop(name) for name in names}
            try:
                settings = load_settings(**{k: v for k, v in flags.items() if v is not None})
                configure_logging(settings)
                status = function(settings, **arguments)
                if inspect.iscoroutine(status):
                    status = asyncio.run(status)
            except (SetupError, BadInput, OSError) as error:
                if isinstance(error, OSError) and error.errno == errno.EPIPE:
                    raise  # As from `cutline scan ... | head`: click ends quietly.
                raise Failure(plain(str(error))) from None
            click.get_current_context().exit(status or 0)

        made = click.command()(run)
        made.params += [_option(name, Settings.model_fields[name]) for name in names]
        return made

    return decorate


def time(text: str) -> datetime:
    """The type of an option that takes a time."""
    try:
        return parse_time(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _option(name: str, field: FieldInfo) -> click.Option:
    kind: Any = field.annotation
    if kind is bool:
        return click.Option([flag(name)], is_flag=True, default=None, help=field.description)
    while get_origin(kind) in (Union, UnionType, Annotated):
        kind = get_args(kind)[0]
    if get_origin(kind) is Literal:
        metavar = "|".join(get_args(kind))
    else:
        metavar = {int: "N", float: "NUMBER", Path: "PATH", bool: "BOOLEAN"}.get(kind, "TEXT")
    default = _default(field)
    text = f"{field.description} Default: {default}." if default else field.description
    return click.Option([flag(name)], metavar=metavar, help=text)


def _default(field: FieldInfo) -> str:
    if field.default_factory or not field.default:
        return ""
    return ",".join(field.default) if isinstance(field.default, list) else str(field.default)
