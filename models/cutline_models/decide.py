"""The decide stage: a pure function from the checks' opinions to a verdict."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime

from cutline_models.checks import Abstention, Check, Opinion
from cutline_models.memory.uses import Use, digest
from cutline_models.messages import Case
from cutline_models.spans import overlaps
from cutline_models.words.cleaning import clean
from cutline_schemas.verdict import (
    Decision,
    EarlierUse,
    Evidence,
    JudgedPost,
    Pipeline,
    Reason,
    Verdict,
)

MOST_USES = 8
LONGEST_USE = 2000


class Decider:
    def __init__(self, checks: Sequence[Check], pipeline: Pipeline) -> None:
        """The first of the `checks` that accuses or clears a post decides it.

        If none does, the highest score stands. The last check has to apply to every post.
        """
        self._checks = checks
        self._pipeline = pipeline

    def __call__(self, cases: Sequence[Case]) -> list[Verdict]:
        return [self.decide(case, datetime.now(UTC)) for case in cases]

    def decide(self, case: Case, now: datetime) -> Verdict:
        results = [result for check in self._checks if (result := check(case))]
        opinions = [each for each in results if isinstance(each, Opinion)]
        decisive = (each for each in opinions if each.accuses or each.clears)
        lead = next(decisive, None) or max(opinions, key=lambda each: each.score, default=None)
        decision: Decision = "inconclusive"
        reason: Reason | None = None
        if lead is None:
            *_, abstention = (each for each in results if isinstance(each, Abstention))
            reason, explanation = abstention.reason, abstention.explanation
        else:
            explanation = lead.explanation
            if lead.accuses:
                decision = "out_of_context"
            elif lead.score > 0.5:
                reason = "weak_evidence"
            else:
                decision = "consistent"
        accusing = lead if lead and lead.accuses else None
        evidence = _evidence(lead, results)
        disputed = [span for item in evidence if accusing for span in item.marks if not item.quote]
        return Verdict(
            id=_verdict_id(case, self._pipeline.fingerprint),
            post_id=case.post.id,
            case_id=_case_id(case, evidence),
            decided_at=now,
            post=JudgedPost.of(case.post, case.photos),
            verdict=decision,
            reason=reason,
            basis=accusing.basis if accusing else None,
            score=lead.score if lead else None,
            bias=lead.bias if lead else None,
            threshold=lead.threshold if lead else None,
            priority=accusing.priority if accusing else None,
            explanation=explanation,
            evidence=evidence,
            unverified=[
                claim
                for each in results
                for claim in each.unverified
                if not (claim.span and overlaps(claim.span, *disputed))
            ],
            earlier_uses=_earlier_uses(case.recollection.uses, lead),
            language=(lead and lead.language) or case.answers.caption.language,
            parser=case.answers.caption.parser,
            pipeline=self._pipeline,
            source=case.source,
            round=case.recollection.round,
        )


def _evidence(lead: Opinion | None, results: Sequence[Opinion | Abstention]) -> list[Evidence]:
    """The other checks' answers are listed without weight, unless the lead has overruled them."""
    overruled = lead and ("yes" if lead.accuses else "no" if lead.clears else None)
    others = (item for each in results if each is not lead for item in each.evidence)
    return (lead.evidence if lead else []) + [
        item.model_copy(update={"weight": 0.0})
        for item in others
        if item.answer != overruled and item.kind != "earlier_use"
    ]


def _earlier_uses(uses: Sequence[Use], lead: Opinion | None) -> list[EarlierUse]:
    """The one behind the evidence is first, then conflicts, then the trusted, then the oldest."""
    cited, conflicting = (lead.use, lead.conflicting) if lead else (None, [])

    def rank(use: Use) -> tuple[bool, ...]:
        return use != cited, use not in conflicting, use.standing == "post"

    return [
        EarlierUse(
            post_id=use.post_id,
            text=use.text[:LONGEST_USE] if use.quotable else "",
            created_at=use.seen_at,
            trusted=use.standing != "post",
            conflict=use in conflicting,
            standing=use.standing,
            image=use.image,
            **asdict(use.provenance),
        )
        for use in sorted(uses, key=rank)[:MOST_USES]
    ]


def _verdict_id(case: Case, fingerprint: str) -> str:
    """A photo counts by its URL if it has one, since a host may serve other bytes next time."""
    post = case.post.model_dump(mode="json", exclude={"images"})
    photos = [(photo.url or photo.sha256, photo.alt) for photo in case.photos]
    return digest(fingerprint, post, photos, case.recollection.number, case.recollection.round)


def _case_id(case: Case, evidence: Sequence[Evidence]) -> str:
    """Of the photo and the words in question, which may be those that were read in the image."""
    if not case.photos:
        return digest(case.post.id)
    image, quote = (evidence[0].image, evidence[0].quote) if evidence else (0, None)
    post, photo = case.post, case.recollection.names.get(image, case.photos[image].sha256)
    said = [quote] if quote else [post.text, post.link_title, post.content_warning]
    words = [cleaned for each in said if each and (cleaned := clean(each).value.lower())]
    return digest(photo, words or post.text)
