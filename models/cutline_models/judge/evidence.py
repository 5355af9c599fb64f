"""A finding of the memory as a verdict shows it."""

import numpy as np

from cutline_models.judge.conflicts import Finding
from cutline_models.memory.uses import Use
from cutline_schemas.verdict import EarlierUse, Evidence, Span

MOST_SHOWN = 8
LONGEST_TEXT = 2000
_LONGEST_QUOTE = 240
_AGREES = "Does the caption agree with the archive's caption of this photo?"
_NOT_REVIEWED = "Is the photo with this caption in good standing with moderators?"
_WORDING = {
    "upheld": (_NOT_REVIEWED, "This photo is on record as out of context under {quote}{date}."),
    "overturned": (_NOT_REVIEWED, "A moderator cleared this photo under {quote}{date}."),
    "agrees": (_AGREES, "The caption agrees with the archive's: {quote}{date}."),
    "outdated": (
        "Can the photo have been taken as late as {words}?",
        "The caption dates the photo to {words}, but it was already published{on}{under}.",
    ),
    "country": (_AGREES, "The caption places the photo in {words}, but {archive}."),
    "region": (_AGREES, "The caption places the photo in {words}, but {archive}."),
    "time": (_AGREES, "The caption dates the photo to {words}, but {archive}."),
    "person": (_AGREES, "The caption names {words}, but {archive}."),
    "contradicts": (_AGREES, "The caption tells another story of the photo: {archive}."),
}


def evidence_of(finding: Finding, pixels: float | None, whole: Span | None) -> Evidence:
    """`pixels` is the log-odds so far. A miscaption fits its pixels, so their fit is no defence."""
    if pixels is None:
        weight = finding.log_odds
    elif finding.accuses:
        weight = float(np.logaddexp(pixels, finding.log_odds)) - pixels
    else:
        weight = min(finding.log_odds - pixels, 0)
    return Evidence(
        kind="earlier_use",
        question=_worded(finding)[0],
        answer="no" if finding.accuses else "yes",
        weight=weight,
        span=finding.words.span if finding.words else whole,
        image=finding.use.image,
    )


def shown_uses(uses: list[Use], conflicting: set[Use], finding: Finding | None) -> list[EarlierUse]:
    """The one behind the evidence is first, then conflicts, then the trusted, then the oldest."""

    def rank(use: Use) -> tuple[bool, ...]:
        return use != (finding and finding.use), use not in conflicting, use.standing == "post"

    return [
        EarlierUse(
            post_id=use.post_id,
            text=use.text[:LONGEST_TEXT],
            created_at=use.seen_at,
            trusted=use.standing != "post",
            conflict=use in conflicting,
            standing=use.standing,
            image=use.image,
        )
        for use in sorted(uses, key=rank)[:MOST_SHOWN]
    ]


def sentence_of(finding: Finding) -> str:
    return _worded(finding)[1]


def _worded(finding: Finding) -> list[str]:
    text, time = " ".join(finding.use.text.split()), finding.use.seen_at
    quote = f"“{text[:_LONGEST_QUOTE]}{'…' * (len(text) > _LONGEST_QUOTE)}”"
    day = time and time.date().isoformat()
    parts = {
        "words": finding.words and f"“{finding.words.words}”",
        "quote": quote,
        "date": f" ({day})" if day else "",
        "on": f" on {day}",
        "under": f" as {quote}" if text else "",
        "archive": f"it was published on {day} as {quote}" if day else f"the archive has {quote}",
    }
    return [template.format(**parts) for template in _WORDING[finding.kind]]
