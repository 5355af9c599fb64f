"""`cutline review`: the desk's work in a terminal."""

import json
import sys
from contextlib import AsyncExitStack
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from cutline.commands.base import command
from cutline.settings import Settings
from cutline.terminal import plain, show
from cutline_models.errors import SetupError
from cutline_schemas.review import Review, ReviewDecision
from cutline_streams.desk.settings import ModeratorSettings
from cutline_streams.kafka.settings import KafkaSettings
from cutline_streams.pipeline.settings import MemorySettings

if TYPE_CHECKING:
    from cutline_streams.desk.board import Board, Query
    from cutline_streams.desk.cases import Case
    from cutline_streams.desk.deciding import Reviewer
    from cutline_streams.desk.feed import Feed

_DECISIONS: dict[str, ReviewDecision] = {
    "uphold": "upheld",
    "overturn": "overturned",
    "undo": "undone",
}
_SHORT_ID = 12


@command(ModeratorSettings, KafkaSettings, MemorySettings)
@click.argument(
    "action", type=click.Choice(["list", "show", *_DECISIONS, "summary"]), required=False
)
@click.argument("name", metavar="[ID]", required=False)
@click.option("--reason", help="Why the case is upheld, overturned or undone.")
@click.option("--no-alert", is_flag=True, help="ID is a post that had no alert.")
@click.option("--search", default="", help="Only the cases that have these words.")
@click.option("--decided", is_flag=True, help="List the decided cases.")
@click.option("--limit", type=click.IntRange(1), default=40, show_default=True, help="Rows listed.")
@click.option("--json", "as_json", is_flag=True, help="Print cases or rates as JSON lines.")
async def review(
    settings: Settings,
    action: str | None,
    name: str | None,
    reason: str | None,
    no_alert: bool,
    search: str,
    decided: bool,
    limit: int,
    as_json: bool,
) -> int:
    """Decide cases from a terminal.

    With no action, it takes you through the open cases, one key for each. ID is a case's id or its
    start, a post's id or an alert's. The exit status is 1 if the case was decided already.
    """
    from cutline_streams.desk.board import Query
    from cutline_streams.desk.deciding import Conflict
    from cutline_streams.desk.service import open_cases

    if bool(name) != (action in ("show", *_DECISIONS)):
        raise click.UsageError(f"{action} {'takes no' if name else 'needs an'} ID")
    if len(reason or "") > 2000 or len(search) > 2000 or len(name or "") > 2048:
        raise click.UsageError("An ID, a reason or a search may have 2,000 characters at most")
    query = Query(view="decided" if decided else "open", search=search)
    moderator = settings.moderator_name
    if not moderator and action in (None, *_DECISIONS):
        raise SetupError("Give your name with --moderator, so that a decision carries it")
    async with AsyncExitStack() as stack:
        feed, reviewer = await open_cases(stack, settings)
        if name and no_alert and (decision := _DECISIONS.get(action or "")):
            await reviewer.publish(
                Review(post_id=name, decision=decision, moderator=moderator, reason=reason)
            )
            click.echo(f"{decision.capitalize()}: post {plain(name)}")
            return 0
        await feed.catch_up()
        if name and action in _DECISIONS:
            case, decision = _named(feed.board, name), _DECISIONS[action]
            try:
                await reviewer.decide(case, decision, moderator, reason, len(case.history))
            except Conflict as conflict:
                click.echo(plain(str(conflict)), err=True)
                return 1
            click.echo(f"{decision.capitalize()}: case {plain(case.id)}")
        elif name:
            await feed.erasures.check_case(case := _named(feed.board, name), len(case.posts))
            (_print_json if as_json else _show)(case)
        elif action == "summary":
            _summary(feed.board, as_json)
        elif action or decided or as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
            found = feed.board.matching(query)
            for case in await feed.erasures.best(found, query, limit):
                (_print_json if as_json else _print_row)(case)
            click.echo(f"{min(limit, len(found)):,} of {len(found):,} {query.view} cases", err=True)
        else:
            await _one_by_one(feed, reviewer, query, moderator)
    return 0


async def _one_by_one(feed: "Feed", reviewer: "Reviewer", query: "Query", moderator: str) -> None:
    from cutline_streams.desk.deciding import Conflict

    skipped: set[Case] = set()
    made: list[tuple[Case, int]] = []
    again: list[Case] = []
    while True:
        await feed.catch_up()
        waiting = [case for case in feed.board.matching(query) if case not in skipped]
        first = await feed.erasures.best(waiting, query, 1)
        case = again.pop() if again else next(iter(first), None)
        if case:
            await feed.erasures.check_case(case)
            _show(case)
        seen, shown = (len(case.history), case.posts[:1]) if case else (0, [])
        key, decision, reason = _ask(case is not None)
        try:
            if case and decision:
                verdict_id = shown[0].id if shown else None
                await reviewer.decide(case, decision, moderator, reason, seen, verdict_id)
                made.append((case, seen + 1))
                click.secho(f"{decision.capitalize()}.", bold=True)
            elif key == "z" and made:
                last, seen = made.pop()
                await reviewer.decide(last, "undone", moderator, None, seen)
                again.append(last)
                click.secho("Undone.", bold=True)
            elif key == "j" and case:
                skipped.add(case)
            elif key == "q":
                return
        except Conflict as conflict:
            click.secho(plain(str(conflict)), fg="red")


def _ask(has_case: bool) -> tuple[str, ReviewDecision | None, str | None]:
    """The key that the moderator presses, and the decision and reason that it stands for."""
    from cutline_streams.desk.names import REASONS

    presets = [(decision, reason) for decision, reasons in REASONS.items() for reason in reasons]
    numbered = {str(number): preset for number, preset in enumerate(presets, 1)}
    plain_keys: dict[str, ReviewDecision] = {"u": "upheld", "o": "overturned"}
    if not has_case:
        click.echo("No open case is left.  z undo  q quit  Any other key looks again.")
        return click.getchar().lower(), None, None
    for key, decision in plain_keys.items():
        reasons = (f"{n} {reason}" for n, (of, reason) in numbered.items() if of == decision)
        click.echo(f"{key} {'uphold' if key == 'u' else 'overturn'}:  {'  '.join(reasons)}")
    click.echo("r write a reason  j skip  z undo  q quit")
    note = ""
    while (key := click.getchar().lower()) not in (*plain_keys, *numbered, *"jzq"):
        if key == "r":
            note = click.prompt("Reason", default="", show_default=False)[:1900]
    chosen, preset = numbered.get(key) or (plain_keys.get(key), "")
    return key, chosen, ": ".join(filter(None, [preset, note]))


def _named(board: "Board", name: str) -> "Case":
    found = board.named(name)
    if not found:
        raise SetupError(f"No alert has the id {name}. For a post that had none, add --no-alert.")
    if len(found) > 1:
        raise SetupError(f"The ids of {len(found)} cases start with {name}; give more of it")
    return found[0]


def _print_row(case: "Case") -> None:
    verdict = case.posts[0].verdict if case.posts else None
    words = "The post is gone."
    if verdict:
        words = next(filter(None, [verdict.post.text, *(e.quote for e in verdict.evidence)]), "")
    state = case.state if case.decision else case.facets.basis
    posts = f"{len(case.posts):,} post{'s' * (len(case.posts) != 1)}"
    click.echo(plain(f"{case.id[:_SHORT_ID]}  {state:12}  {posts:>10}  {words[:80]}"))


def _show(case: "Case") -> None:
    from cutline_streams.desk.pages import utc

    count = len(case.posts)
    heading = f"Case {case.id[:_SHORT_ID]}: {case.state}, {count:,} post{'s' * (count != 1)}"
    click.secho(f"\n{plain(heading)}", bold=True)
    if verdict := case.posts[0].verdict if case.posts else None:
        show(verdict)
        source = next((use.url for use in verdict.earlier_uses[:1]), None)
        links = [("Post", verdict.post.url), *(("Photo", p.url) for p in verdict.post.images)]
        for label, url in [*links, ("Source", source)]:
            if url:
                click.echo(plain(f"{label}: {url}"))
    for each in case.history:
        said = f"{each.review.decision} by {each.review.moderator or 'someone'}"
        reason = f": {each.review.reason}" if each.review.reason else ""
        click.echo(plain(f"{utc(each.at):%Y-%m-%d %H:%M} UTC  {said}{reason}"))


def _print_json(case: "Case") -> None:
    verdict = case.posts[0].verdict if case.posts else None
    line = {
        "case_id": case.id,
        "state": case.state,
        "posts": [alert.post_id for alert in case.posts],
        "alert": verdict.model_dump(mode="json") if verdict else None,
        "reviews": [
            each.review.model_dump(include={"decision", "moderator", "reason"})
            for each in case.history
        ],
    }
    click.echo(json.dumps(line))


def _summary(board: "Board", as_json: bool) -> None:
    from cutline_streams.desk import rates

    decided = board.cases("decided")
    for title, rows in {"Cases": [rates.overall(decided)], **rates.tables(decided)}.items():
        if rows and not as_json:
            click.secho(f"\n{title:32}{'Decided':>9}{'Overturned':>12}{'Rate':>6}", bold=True)
        for row in rows:
            counts = f"{row.decided:9,}{row.overturned:12,}{row.share:6.0%}"
            text = f"{plain(row.name)[:32]:32}{counts}"
            click.echo(json.dumps({"by": title.lower(), **asdict(row)}) if as_json else text)
