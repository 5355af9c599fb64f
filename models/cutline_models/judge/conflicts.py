"""What a photo's earlier uses say for or against a post."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from cutline_models.claims.claim import Caption
from cutline_models.judge.differences import Account, Ground, differences, share_a_name
from cutline_models.judge.messages import Finding
from cutline_models.judge.wording import likeness, repeats, share_a_tag, spoken, stems, stories
from cutline_models.memory.uses import Use

REVIEWED = 7.0
OUTDATED = 4.0
AGREED = -2.0
"""Log-odds: of a repost of an upheld case, of a date that is too late, and of a trusted caption."""
FOLLOWS = 2.2
"""The log-odds of entailment, 90%, at which one caption is a rewording of another."""
LEAST_CONFLICT = 1.0
GROUNDS: dict[Ground, float] = {"country": 3, "time": 3, "region": 1.5, "person": 1}
"""What each difference adds to the language model's log-odds of a contradiction."""
GRACE = timedelta(14)
NEWS_CYCLE = timedelta(7)
MOST_COMPARED = 3
GENERIC_STORIES = 3


@dataclass(frozen=True)
class Comparison:
    """A trusted use's caption, read as the post's own is and set beside it."""

    use: Use
    caption: Caption
    entailment: float
    contradiction: float
    """Log-odds of the post's caption given the earlier one, or for an upheld use the reverse."""


def worth_comparing(text: str, caption: Caption, uses: Sequence[Use]) -> list[Use]:
    """The trusted uses whose captions the language model has to read. Mostly there are none."""
    trusted = [use for use in uses if use.standing != "post" and spoken(use.text).strip()]
    if not caption.passages or caption.context.debunks:
        return []
    settled = {use.image for use in trusted if repeats(text, use.text)}
    chosen: list[Use] = []
    for use in sorted(trusted, key=lambda use: -likeness(text, use.text)):
        alike = [
            each for each in chosen if (each.image, each.standing) == (use.image, use.standing)
        ]
        if use.image not in settled and len(alike) < MOST_COMPARED:
            chosen.append(use)
    return chosen


def findings(
    post: Account,
    checkable: float,
    uses: Sequence[Use],
    comparisons: Sequence[Comparison],
) -> list[Finding]:
    """The gravest first. A moderator's word outranks all else, and clears the whole post."""
    follows = {each.use for each in comparisons if each.entailment > FOLLOWS}
    echoed = [use for use in uses if use in follows or repeats(post.text, use.text)]
    reviewed = [use for use in reversed(echoed) if use.standing in ("upheld", "overturned")]
    # The very words that were reviewed count before a rewording.
    for use in sorted(reviewed, key=lambda use: -likeness(post.text, use.text)):
        if use.standing == "overturned":
            return [Finding("overturned", use, -REVIEWED)]
        if spoken(post.text) == spoken(use.text) or not post.context.debunks:
            return [Finding("upheld", use, REVIEWED)]
    found: list[Finding] = []
    for image in sorted({use.image for use in uses}):
        own = [use for use in uses if use.image == image]
        agreed = [use for use in echoed if use.image == image and use.standing == "archive"]
        found += [Finding("agrees", use, AGREED) for use in agreed[:1]]
        if post.context.debunks or _is_generic(own):
            continue
        if checkable or post.context.places:
            found += _outdated(post, own)
        for each in comparisons if checkable and not agreed else ():
            if each.use.image == image and each.use.standing == "archive":
                found += _contradicted(post, each, [checkable, float(bool(each.caption.claims))])
    return sorted(found, key=lambda finding: -finding.log_odds)


def _is_generic(uses: Sequence[Use]) -> bool:
    """A template or a stock photo: it has served stories that have nothing to do with each other.

    Where an archive knows the photo, the archive alone decides, so that more lies cannot free it.
    One day's reactions to a photo differ too, so plain posts count only if they lie days apart.
    """
    if archived := [use.text for use in uses if use.standing == "archive"]:
        return len(stories(archived)) >= GENERIC_STORIES
    plain = [use for use in uses if use.standing == "post"]
    times = [plain[place].seen_at for place in stories([use.text for use in plain])]
    dated = [time for time in times if time]
    spread = len(dated) < len(times) or not dated or max(dated) - min(dated) > NEWS_CYCLE
    return len(times) >= GENERIC_STORIES and spread


def _outdated(post: Account, uses: Sequence[Use]) -> Iterator[Finding]:
    """Any use proves that the photo existed by then. One date that allows for that is enough."""
    dated = [(use.seen_at.date(), use) for use in uses if use.seen_at]
    if not dated or post.context.looks_back:
        return
    first, use = min(dated, key=lambda pair: pair[0])
    starts = {when: days[0] for when in post.context.times if (days := when.on(post.day))}
    if all(start - GRACE > first for start in starts.values()):
        past = (when for when, start in starts.items() if start <= (post.day or date.max))
        for when in [when for when in past if when.of_taking][:1]:
            yield Finding("outdated", use, OUTDATED, when)


def _contradicted(post: Account, earlier: Comparison, checkable: list[float]) -> Iterator[Finding]:
    """The language model takes much loose talk for a contradiction, so each sign of it costs."""
    if not all(checkable):
        return
    use = earlier.use
    old = Account(use.text, earlier.caption.context, use.seen_at and use.seen_at.date())
    grounds = dict(differences(post, old))
    if post.context.looks_back and "country" not in grounds:
        return
    log_odds = earlier.contradiction + sum(GROUNDS[ground] for ground in grounds)
    log_odds -= sum(2 + 2 * (1 - each) for each in checkable if each < 1)
    if not {"country", "time"} & set(grounds):
        log_odds -= 0.6 * max(0, 7 - len(stems(old.text)))  # A short caption rules out little.
        tagged = share_a_tag(post.text, old.text)
        if tagged or share_a_name(post, old):
            # While a story runs, each post tells another part of it.
            running = abs(post.day - old.day) <= NEWS_CYCLE if post.day and old.day else tagged
            log_odds -= 3.5 if running else 1
    if log_odds > LEAST_CONFLICT:
        ground = max(grounds, key=GROUNDS.__getitem__, default=None)
        yield Finding(ground or "contradicts", use, log_odds, grounds[ground] if ground else None)
