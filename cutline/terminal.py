"""Verdicts as a person reads them, and as a script does. Users' text stays text in both."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from pydantic import BaseModel

from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Verdict

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_COLOURS = {"out_of_context": "red", "consistent": "green", "inconclusive": "yellow"}
_SHOWN = 8
_LONGEST = 600


def plain(text: str) -> str:
    r"""Of the same length, so that spans still hold.

    >>> plain("a\x1b[2Jb")
    'a [2Jb'
    """
    return _CONTROLS.sub(" ", text)


def json_line(event: BaseModel) -> bytes:
    escaped = _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", event.model_dump_json())
    return escaped.encode() + b"\n"


def print_json(event: BaseModel) -> None:
    sys.stdout.buffer.write(json_line(event))
    sys.stdout.buffer.flush()


def show(outcome: Verdict | DeadLetter | Retraction, name: str | None = None) -> None:
    from rich.console import Console, Group
    from rich.panel import Panel
    from rich.text import Text

    label = Text(plain(name if name is not None else outcome.post_id or "")[:60])
    parts: list[Any]
    if isinstance(outcome, DeadLetter):
        colour, title = "magenta", f"DEAD LETTER  {outcome.error}"
        parts = [Text(plain(outcome.message))]
    elif isinstance(outcome, Retraction):
        colour, title = "blue", f"RETRACTED  {outcome.cause}"
        parts = [Text(plain(f"The alert {outcome.verdict_id} no longer stands."))]
    else:
        colour, title = _COLOURS[outcome.verdict], outcome.verdict.replace("_", " ").upper()
        caption = Text(plain(outcome.post.text), style="bold")
        for item in outcome.evidence:
            if item.span and item.kind != "caption" and item.answer == "no":
                caption.stylize("underline red", *item.span)
        caption.truncate(_LONGEST, overflow="ellipsis")
        parts = [caption, Text(plain(outcome.explanation))]
        for use in outcome.earlier_uses[:1]:
            day = use.created_at.date() if use.created_at else "undated"
            parts += [
                Text(plain(f"Earlier use: {use.post_id[:60]} ({use.standing}, {day})"), "dim")
            ]
        if outcome.score is not None:
            threshold = outcome.threshold or outcome.pipeline.threshold
            title += f"  score {outcome.score:.3f}, accused above {threshold:.3f}"
            parts += ["", _evidence(outcome)]
    console = Console()
    frame: dict[str, Any] = {
        "title_align": "left",
        "subtitle_align": "right",
        "border_style": colour,
    }
    width = min(console.width, 100)
    console.print(Panel(Group(*parts), title=title, subtitle=label or None, width=width, **frame))


def _evidence(verdict: Verdict) -> Any:
    from rich.table import Table
    from rich.text import Text

    table = Table(
        "Question", "Answer", "Weight (+ accuses)", box=None, pad_edge=False, header_style="dim"
    )
    widest = max(1.0, *(abs(item.weight) for item in verdict.evidence))
    for item in verdict.evidence[:_SHOWN]:
        answer = f"{item.answer}: {item.rival}" if item.rival else item.answer
        weight = f"{item.weight:+.2f} " + "▇" * round(12 * abs(item.weight) / widest)
        colour = "red" if item.weight > 0 else "green"
        table.add_row(Text(plain(item.question)), Text(plain(answer), colour), Text(weight, colour))
    if rest := verdict.evidence[_SHOWN:]:
        table.add_row(
            f"{len(rest)} more", "", f"{sum(item.weight for item in rest):+.2f}", style="dim"
        )
    return table


@contextmanager
def progress(doing: str) -> Iterator[Callable[[], None]]:
    """A function to call for each post. It moves a bar on a terminal, or else logs at times."""
    import structlog
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    log = structlog.get_logger()
    live = sys.stderr.isatty() and not sys.stdout.isatty()
    started = logged = monotonic()
    count = 0

    def pace() -> float:
        return round(count / max(monotonic() - started, 1e-3), 1)

    def step() -> None:
        nonlocal count, logged
        count += 1
        if live:
            bar.update(task, description=f"{doing}: {count:,} posts, {pace()} a second")
        elif monotonic() - logged > 10:
            logged = monotonic()
            log.info(doing, posts=count, per_second=pace())

    columns = SpinnerColumn(), "{task.description}", TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not live
    ) as bar:
        task = bar.add_task(doing)
        yield step
    log.info(f"{doing} done", posts=count, per_second=pace())
