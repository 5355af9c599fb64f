"""The decide stage: a pure function from answers to a verdict."""

import hashlib
import json
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from cutline_models.explanation import explain
from cutline_models.ranker import rivals
from cutline_models.ranker.ranker import Ranker, Weighing
from cutline_models.regions import REGIONS
from cutline_models.stages import Answers, Case
from cutline_schemas.verdict import Decision, Evidence, JudgedPost, Pipeline, Reason, Verdict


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
        decision: Decision = "inconclusive"
        reason: Reason | None = None
        score, bias, evidence = None, None, []
        if isinstance(weighing, Weighing):
            score, bias = weighing.score, weighing.bias
            evidence = self._evidence(weighing, answers)
            if score > self._pipeline.threshold:
                decision = "out_of_context"
            elif score <= 0.5:
                decision = "consistent"
            else:
                reason = "weak_evidence"
        else:
            reason = weighing
        return Verdict(
            id=_verdict_id(case, self._pipeline.fingerprint),
            post_id=post.id,
            case_id=_case_id(case, evidence[0].image if evidence else 0),
            decided_at=now,
            post=JudgedPost(
                text=post.text,
                author_id=post.author_id,
                url=post.url,
                created_at=post.created_at,
                images=case.photos,
            ),
            verdict=decision,
            reason=reason,
            basis="pixels" if decision == "out_of_context" else None,
            score=score,
            bias=bias,
            explanation=explain(decision, reason, evidence, post.text, len(post.images)),
            evidence=evidence,
            parser=answers.caption.parser,
            pipeline=self._pipeline,
            source=case.source,
        )

    def _evidence(self, weighing: Weighing, answers: Answers) -> list[Evidence]:
        image = answers.places[weighing.photo]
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


def _verdict_id(case: Case, fingerprint: str) -> str:
    """A photo counts by its URL if it has one, since a host may serve other bytes next time."""
    post = case.post.model_dump(mode="json", exclude={"images"})
    return _hash(fingerprint, post, [photo.url or photo.sha256 for photo in case.photos])


def _case_id(case: Case, image: int) -> str:
    if not case.photos:
        return _hash(case.post.id)
    words = [passage.text.lower() for passage in case.answers.caption.passages]
    return _hash(case.photos[image].sha256, words or case.post.text)


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
