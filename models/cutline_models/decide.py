"""The decide stage: a pure function from answers to a verdict."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from cutline_models.judge.conflicts import Finding, findings
from cutline_models.judge.differences import Account
from cutline_models.judge.evidence import evidence_of, sentence_of, shown_uses
from cutline_models.memory.uses import digest
from cutline_models.messages import Answers, Case
from cutline_models.pixels.explanation import explain
from cutline_models.pixels.ranker import rivals
from cutline_models.pixels.ranker.ranker import Ranker, Weighing, chance
from cutline_models.pixels.regions import REGIONS
from cutline_schemas.verdict import (
    Basis,
    Decision,
    Evidence,
    JudgedPost,
    Pipeline,
    Reason,
    Span,
    Verdict,
)


class Decider:
    def __init__(self, ranker: Ranker, pipeline: Pipeline) -> None:
        self._ranker = ranker
        self._pipeline = pipeline
        current = ranker.card.rival_prompts == rivals.PROMPTS
        measured = ranker.card.rivals if current else {}
        self._families = {name for name, record in measured.items() if rivals.is_trusted(*record)}
        self._prompts = ranker.weights.get("rivals", np.zeros(0))

    def __call__(self, cases: Sequence[Case]) -> list[Verdict]:
        return [self.decide(case, datetime.now(UTC)) for case in cases]

    def decide(self, case: Case, now: datetime) -> Verdict:
        post, answers = case.post, case.answers
        weighing = self._ranker.weigh(answers)
        reason: Reason | None = None
        pixels, bias, evidence = None, None, []
        if isinstance(weighing, Weighing):
            pixels, bias = weighing.log_odds, weighing.bias
            evidence = self._evidence(weighing, answers)
        else:
            reason = weighing
        found = self._findings(case)
        # Where the pixels were not checked, there is nothing to clear.
        finding = found[0] if found and (found[0].accuses or pixels is not None) else None
        remembered = [evidence_of(finding, pixels, _whole(answers))] if finding else []
        score = None
        if remembered or pixels is not None:
            bias = bias or 0.0
            score = chance((pixels or 0) + sum(item.weight for item in remembered))
            reason = "weak_evidence" if 0.5 < score <= self._pipeline.threshold else None
        accused = score is not None and score > self._pipeline.threshold
        decision: Decision = (
            "out_of_context" if accused else "inconclusive" if reason else "consistent"
        )
        basis = self._basis(finding, pixels)
        # The pixels' own story is told unless the memory has overruled it.
        overruled = finding and (basis != "pixels" or remembered[0].weight < 0)
        said = [sentence_of(finding)] if finding else []
        if not overruled:
            said.insert(0, explain(decision, reason, evidence, post.text, len(post.images)))
        elif reason:
            said.append("That is not enough to accuse the post.")
        evidence = sorted(remembered + evidence, key=lambda item: -abs(item.weight))
        conflicting = {each.use for each in found if each.accuses}
        return Verdict(
            id=_verdict_id(case, self._pipeline.fingerprint),
            post_id=post.id,
            case_id=_case_id(case, evidence[0].image if evidence else 0),
            decided_at=now,
            post=JudgedPost.of(post, case.photos),
            verdict=decision,
            reason=reason,
            basis=basis if accused else None,
            score=score,
            bias=bias,
            explanation=" ".join(said),
            evidence=evidence,
            earlier_uses=shown_uses(case.recollection.uses, conflicting, finding),
            parser=answers.caption.parser,
            pipeline=self._pipeline,
            source=case.source,
        )

    def _findings(self, case: Case) -> list[Finding]:
        if not case.recollection.uses:
            return []
        caption, checkability = case.answers.caption, self._ranker.checkability
        return findings(
            Account(case.post.text, caption.context, case.posted),
            checkability(caption, case.answers.passages),
            case.recollection.uses,
            case.comparisons,
            lambda earlier: checkability(earlier.caption, earlier.embedding),
        )

    def _basis(self, finding: Finding | None, pixels: float | None) -> Basis:
        """The memory, where its conflict would accuse by itself or outweighs the pixels."""
        if not (finding and finding.accuses):
            return "pixels"
        alone = chance(finding.log_odds) > self._pipeline.threshold
        if not alone and pixels is not None and pixels > finding.log_odds:
            return "pixels"
        return "earlier_post" if finding.use.standing == "post" else "archive"

    def _evidence(self, weighing: Weighing, answers: Answers) -> list[Evidence]:
        image = answers.indexes[weighing.photo]
        regions = answers.photos[weighing.photo].astype(np.float32)
        stated = {rivals.claimed(claim) for claim in answers.caption.claims}
        evidence = []
        if weighing.caption is not None:
            evidence.append(
                Evidence(
                    kind="caption",
                    question="Does the caption as a whole describe the photo?",
                    answer="no" if weighing.caption > 0 else "yes",
                    weight=weighing.caption,
                    span=answers.caption.passages[weighing.passage].span,
                    image=image,
                )
            )
        for index, (weight, yes) in weighing.claims.items():
            claim, sought, rival = answers.caption.claims[index], answers.claims[index], None
            if yes == claim.negated:  # The thing is not there, so point at what is there instead.
                sought = regions[0] - sought
            member = rivals.claimed(claim)
            if member and not yes and member.family in self._families:
                best = rivals.winner(member.family, regions[0], self._prompts)
                if best is not None and rivals.RIVALS[best] not in stated:
                    sought, rival = self._prompts[best], rivals.RIVALS[best].name
            evidence.append(
                Evidence(
                    kind=claim.kind,
                    question=claim.question,
                    answer="yes" if yes else "no",
                    weight=weight,
                    span=claim.span,
                    image=image,
                    region=REGIONS[1 + int((regions[1:] @ sought.astype(np.float32)).argmax())],
                    rival=rival,
                )
            )
        return sorted(evidence, key=lambda item: -abs(item.weight))


def _whole(answers: Answers) -> Span | None:
    return next((passage.span for passage in answers.caption.passages), None)


def _verdict_id(case: Case, fingerprint: str) -> str:
    """A photo counts by its URL if it has one, since a host may serve other bytes next time."""
    post = case.post.model_dump(mode="json", exclude={"images"})
    return digest(fingerprint, post, [photo.url or photo.sha256 for photo in case.photos])


def _case_id(case: Case, image: int) -> str:
    if not case.photos:
        return digest(case.post.id)
    words = [passage.text.lower() for passage in case.answers.caption.passages]
    photo = case.recollection.names.get(image, case.photos[image].sha256)
    return digest(photo, words or case.post.text)
