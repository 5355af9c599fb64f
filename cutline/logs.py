"""Logs go to stderr, so that stdout holds results alone."""

import logging
import sys
from typing import Any

import structlog

from cutline.settings import LogSettings


def configure_logging(settings: LogSettings) -> None:
    """For the command line, which also takes over the libraries' logs."""
    _configure(settings)
    handler = logging.StreamHandler(_Stderr())
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[structlog.stdlib.add_logger_name, *_STAMPS],
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                *_renderers(settings),
            ],
        )
    )
    # At lower levels the libraries log URLs, and much that is routine.
    logging.basicConfig(handlers=[handler], level=logging.ERROR, force=True)


def default_logging() -> None:
    """For the API: warnings on stderr, unless the program has set structlog up itself."""
    if not structlog.is_configured():
        _configure(LogSettings(log_level="warning"))


class _Stderr:
    """Whatever `sys.stderr` is at the moment: a progress bar replaces it while it shows."""

    def write(self, text: str) -> None:
        sys.stderr.write(text)

    def flush(self) -> None:
        sys.stderr.flush()


_STAMPS: list[Any] = [structlog.processors.add_log_level, structlog.processors.TimeStamper("iso")]


def _configure(settings: LogSettings) -> None:
    stream: Any = _Stderr()
    structlog.configure(
        processors=[*_STAMPS, *_renderers(settings)],
        wrapper_class=structlog.make_filtering_bound_logger(settings.log_level),
        logger_factory=structlog.WriteLoggerFactory(stream),
    )


def _renderers(settings: LogSettings) -> list[Any]:
    if settings.log_format == "json":
        return [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    # A repr keeps a post's control characters from reaching the terminal.
    return [
        structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty(),
            repr_native_str=True,
            exception_formatter=structlog.dev.plain_traceback,
        )
    ]
