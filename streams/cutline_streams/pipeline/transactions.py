"""Runs a batch of the memory's jobs as one transaction, on a thread or in a child process."""

from collections.abc import Callable, Sequence
from typing import Any

from cutline_models.errors import BadInput
from cutline_models.memory.database import Database
from cutline_models.memory.opening import connect, require_format

Call = tuple[Callable[..., Any], tuple[object, ...]]
"""A function, and what it takes after the database."""


def transact(database: Database, calls: Sequence[Call]) -> list[Any]:
    """A job's `BadInput` is its result, and the other jobs go on."""

    def attempt(work: Callable[..., Any], values: tuple[object, ...]) -> Any:
        try:
            return work(database, *values)
        except BadInput as error:
            return error

    with database.transaction():
        require_format(database)
        return [attempt(*call) for call in calls]


class Transactor:
    """The memory's child process. It gives a failure back, for the parent to raise."""

    def __init__(self, location: str, read_only: bool) -> None:
        self._database = connect(location, read_only=read_only)

    def __call__(self, calls: Sequence[Call]) -> Any:
        try:
            return transact(self._database, calls)
        except Exception as error:
            return error
