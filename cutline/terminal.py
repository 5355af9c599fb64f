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
from cutline_schemas.verdict import EarlierUse, Span, Verdict

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_COLOURS = {"out_of_context": "red", "consistent": "green", "inconclusive": "yellow"}
_SOURCES = {
    "text": "",
    "alt": "Alt text: ",
    "link_title": "Link title: ",
    "content_warning": "Content warning: ",
    "image": "In the image: ",
}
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
        parts = [*_words(outcome), Text(plain(outcome.explanation))]
        parts += [Text(plain(_earlier_use(use)), "dim") for use in outcome.earlier_uses[:1]]
        if outcome.score is not None:
            threshold = outcome.threshold or outcome.pipeline.threshold
            title += f"  score {outcome.score:.3f}, accused above {threshold:.3f}"
        if outcome.priority is not None:
            title += f", priority {outcome.priority:.2f}"
        if outcome.evidence or outcome.unverified:
            parts += ["", _evidence(outcome)]
    console = Console()
    frame: dict[str, Any] = {
        "title_align": "left",
        "subtitle_align": "right",
        "border_style": colour,
    }
    width = min(console.width, 100)
    console.print(Panel(Group(*parts), title=title, subtitle=label or None, width=width, **frame))


def _words(verdict: Verdict) -> list[Any]:
    """The post's text, then any words from elsewhere in it, with the disputed ones underlined."""
    marks: dict[tuple[str, str], list[Span]] = {("", verdict.post.text): []}
    for item in verdict.evidence:
        key = (_SOURCES[item.source], item.quote) if item.quote else ("", verdict.post.text)
        disputed = marks.setdefault(key, [])
        if item.answer == "no" and item.kind != "caption":
            disputed += item.marks or filter(None, [item.span])
    return [_marked(label, words, spans) for (label, words), spans in marks.items() if words]


def _marked(label: str, words: str, spans: list[Span]) -> Any:
    """A long text is shown from a little before its first mark, if that would be cut off."""
    from rich.text import Text

    text = Text(plain(words), style="bold")
    for span in spans:
        text.stylize("underline red", *span)
    if spans and spans[0][1] >= _LONGEST and (start := spans[0][0] - _LONGEST // 3) > 0:
        text = Text("…", "bold") + text[start:]
    text.truncate(_LONGEST, overflow="ellipsis")
    return Text.assemble((label, "dim"), text)


def _earlier_use(use: EarlierUse) -> str:
    facts = [use.standing, str(use.created_at.date()) if use.created_at else "undated"]
    if use.place or use.taken:
        facts.append("taken " + ", ".join(filter(None, [use.place, use.taken]))[:120])
    who, address = (use.publisher or use.post_id)[:60], (use.url or "")[:_LONGEST]
    return f"Earlier use: {who} ({'; '.join(facts)}) {address}".rstrip()


def _evidence(verdict: Verdict) -> Any:
    """Without a score, the answers have no weights to show."""
    from rich.table import Table
    from rich.text import Text

    scored = verdict.score is not None
    headings = "Question", "Answer", "Weight (+ accuses)" if scored else ""
    table = Table(*headings, box=None, pad_edge=False, header_style="dim")
    widest = max([1.0, *(abs(item.weight) for item in verdict.evidence)])
    for item in verdict.evidence:
        answer = f"{item.answer}: {item.rival[:80]}" if item.rival else item.answer
        weight = f"{item.weight:+.2f} " + "▇" * round(12 * abs(item.weight) / widest)
        colour = "red" if item.answer == "no" else "green"
        question = Text(plain(item.question[:_LONGEST]))
        table.add_row(question, Text(plain(answer), colour), Text(weight * scored, colour))
    for claim in verdict.unverified:
        table.add_row(Text(plain(claim.question)), "unverified", "", style="dim")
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
