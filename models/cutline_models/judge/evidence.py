"""A finding of the judge as a verdict shows it."""

from collections.abc import Sequence

from cutline_models.claims.claim import Claim
from cutline_models.judge.messages import Finding
from cutline_models.memory.uses import Use
from cutline_schemas.verdict import Evidence

_LONGEST_QUOTE = 240
_AGREES = "Does the caption agree with the archive's caption of this photo?"
_NOT_REVIEWED = "Is the photo with this caption in good standing with moderators?"
_QUESTIONS = {
    "upheld": _NOT_REVIEWED,
    "overturned": _NOT_REVIEWED,
    "agrees": _AGREES,
    "corrects": "Does the post correct a false caption of this photo?",
    "outdated": "Can the photo have been taken as late as “{}”?",
    "date": "Is “{}” when the photo was taken?",
    "place": "Was the photo taken in {}?",
    "story": "Is “{}” true of the photo?",
}
_SOURCES = {
    "alt": "the alt text",
    "link_title": "the link's title",
    "content_warning": "the content warning",
    "image": "the text in the image",
}


def evidence_of(finding: Finding, claims: Sequence[Claim]) -> Evidence:
    """`claims` are those of the post's text, if it was parsed."""
    words = finding.words
    return Evidence(
        kind="earlier_use",
        question=_question(finding, claims),
        answer="no" if finding.log_odds > 0 else "yes",
        weight=finding.log_odds,
        span=words.marks[0] if words.marks and words.quote is None else None,
        image=finding.use.image,
        region=words.region,
        rival=finding.rival if finding.use.quotable else None,
        source=words.source,
        quote=words.quote,
        marks=sorted(words.marks),
    )


def sentence_of(finding: Finding, evidence: Evidence) -> str:
    use, quote = finding.use, _quote(finding.use)
    under = f" under {quote}" * bool(quote)
    day = f" ({use.seen_at.date()})" if use.seen_at else ""
    where = _SOURCES.get(evidence.source)
    if finding.kind == "upheld":
        return f"This photo is on record as out of context{under}{day}."
    if finding.kind == "overturned":
        return f"A moderator cleared this photo{under}{day}."
    if finding.kind == "corrects":
        return "The post corrects a false caption of this photo."
    if evidence.answer == "yes":
        stance = "agrees with" if finding.kind == "agrees" else "does not conflict with"
        return f"The caption {stance} the archive's{f': {quote}' * bool(quote)}{day}."
    if finding.kind == "outdated":
        answer = f"No: it was already published{_published(use)}."
    else:
        rival = evidence.rival or "otherwise"
        says = f"“{rival}”" if evidence.rival and finding.kind == "story" else rival
        answer = f"No: the archive says {says}. The photo was published{_published(use)}."
    return f"{evidence.question} {answer}" + f" The claim is in {where}." * bool(where)


def _question(finding: Finding, claims: Sequence[Claim]) -> str:
    """A story is put as the narrowest of the post's claims that holds the words at fault."""
    words = finding.words
    if finding.kind == "story" and not words.marks:
        return _AGREES
    if finding.kind in ("story", "date") and words.quote is None:
        start, end = words.marks[0]
        holding = [
            claim
            for claim in claims
            if claim.span[0] <= start and end <= claim.span[1]
            if finding.kind == "story" or claim.topic == "time"
        ]
        if holding:
            return min(holding, key=lambda claim: claim.span[1] - claim.span[0]).question
    return _QUESTIONS[finding.kind].format(words.said)


def _published(use: Use) -> str:
    parts = {
        "on": use.seen_at and use.seen_at.date(),
        "by": use.provenance.publisher,
        "as": _quote(use),
    }
    return "".join(f" {word} {part}" for word, part in parts.items() if part) or " before"


def _quote(use: Use) -> str:
    text = " ".join(use.text.split()) if use.quotable else ""
    return text and f"“{text[:_LONGEST_QUOTE]}{'…' * (len(text) > _LONGEST_QUOTE)}”"
