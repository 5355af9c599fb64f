"""Cutline flags posts that pair a real photo with a caption that does not belong to it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cutline.api import BadInput, Cutline, DeadLetter, Post, SetupError, Verdict

__all__ = ["BadInput", "Cutline", "DeadLetter", "Post", "SetupError", "Verdict"]


def __getattr__(name: str) -> Any:
    # The API is imported on first use, so that `cutline --help` answers at once.
    if name in __all__:
        return getattr(import_module("cutline.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
