"""A finding of the memory as a verdict shows it."""

from cutline_models.judge.messages import Finding
from cutline_schemas.verdict import Evidence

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


def evidence_of(finding: Finding) -> Evidence:
    return Evidence(
        kind="earlier_use",
        question=_worded(finding)[0],
        answer="no" if finding.accuses else "yes",
        weight=finding.log_odds,
        span=finding.words.span if finding.words else None,
        image=finding.use.image,
    )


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
