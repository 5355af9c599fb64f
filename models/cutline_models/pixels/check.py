"""The check of a caption against its photo's pixels."""

import math
from collections.abc import Sequence

import numpy as np

from cutline_models.checks import Abstention, Opinion, chance
from cutline_models.claims.claim import Claim
from cutline_models.messages import Answers, Case
from cutline_models.pixels.explanation import RESTRAINED, UNCHECKED, explain
from cutline_models.pixels.grades import grades, trusted
from cutline_models.pixels.ranker import rivals
from cutline_models.pixels.ranker.ranker import Ranker, Weighing
from cutline_models.pixels.regions import locate
from cutline_schemas.verdict import Decision, Evidence, Reason, UnverifiedClaim

LIES = 0.001
"""The share of posts that `priority` takes to be lies."""


class PixelCheck:
    def __init__(self, ranker: Ranker, threshold: float) -> None:
        self._ranker = ranker
        self._threshold = threshold
        self._grades = trusted(ranker.card.answers)
        measured = ranker.card.rivals.items()
        self._families = {name for name, record in measured if rivals.is_trusted(*record)}
        prototypes = ranker.weights.get("claim_prototypes")
        self._average_claim = 0 if prototypes is None else prototypes.mean((0, 1))

    def __call__(self, case: Case) -> Opinion | Abstention:
        weighing = self._ranker.weigh(case.answers)
        if not isinstance(weighing, Weighing):
            return self._abstain(weighing, case.answers)
        evidence, unverified = self.evidence(weighing, case.answers)
        decision: Decision = "consistent" if weighing.score <= 0.5 else "inconclusive"
        decision = "out_of_context" if weighing.score > self._threshold else decision
        said = explain(decision, evidence, unverified, case.post.text, len(case.post.images))
        if weighing.restrained and decision == "inconclusive":
            said = f"{said} {RESTRAINED}"
        return Opinion(
            "pixels",
            self._threshold,
            weighing.bias,
            evidence,
            said,
            priority=chance(weighing.log_odds + math.log(LIES / (1 - LIES))),
            unverified=_listed(unverified),
        )

    def evidence(self, weighing: Weighing, answers: Answers) -> tuple[list[Evidence], list[Claim]]:
        """The answers that can be shown, strongest first, and the claims that stay unverified.

        What the unverified claims add to the score is counted with the caption as a whole. The
        paper's methods have no such term, and show every vote.
        """
        claims = answers.caption.claims
        graded = grades(claims, weighing)
        shown = {}
        for index in weighing.claims:
            item = self._answer(index, weighing, answers)
            if weighing.caption is None or item.rival or graded.get(index) in self._grades:
                shown[index] = item
        evidence = list(shown.values())
        if weighing.caption is not None:
            weight = weighing.log_odds - weighing.bias - sum(item.weight for item in evidence)
            evidence.append(
                Evidence(
                    kind="caption",
                    question="Does the photo fit the subject of the caption as a whole?",
                    answer="no" if weight > 0 else "yes",
                    weight=weight,
                    span=answers.caption.passages[weighing.passage].span,
                    image=answers.indexes[weighing.photo],
                )
            )
        unverified = [claim for index, claim in enumerate(claims) if index not in shown]
        return sorted(evidence, key=lambda item: -abs(item.weight)), unverified

    def _abstain(self, reason: Reason, answers: Answers) -> Abstention:
        """Claims that were read all the same, as they are for `check`, keep their answers."""
        weighing = self._ranker.weigh(answers, gated=False)
        if not isinstance(weighing, Weighing):
            return Abstention(reason, UNCHECKED[reason])
        evidence, unverified = self.evidence(weighing, answers)
        weightless = [item.model_copy(update={"weight": 0.0}) for item in evidence]
        return Abstention(reason, UNCHECKED[reason], weightless, _listed(unverified))

    def _answer(self, index: int, weighing: Weighing, answers: Answers) -> Evidence:
        """Only what the photo is seen to show gets a region: the claim, or else its rival."""
        claim, (weight, support) = answers.caption.claims[index], weighing.claims[index]
        regions = answers.photos[weighing.photo].astype(np.float32)
        seen = answers.claims[index] if (support > 0) != claim.negated else None
        member, prompts, rival = rivals.claimed(claim), self._ranker.rival_prompts, None
        doubted = seen is None and not claim.names & {"time", "place"}
        if doubted and member and member.family in self._families and prompts is not None:
            best = rivals.winner(member.family, regions[0], prompts)
            stated = map(rivals.claimed, answers.caption.claims)
            if best is not None and rivals.RIVALS[best] not in stated:
                seen, rival = prompts[best], rivals.RIVALS[best].name
        return Evidence(
            kind=claim.kind,
            question=claim.question,
            answer="yes" if support > 0 else "no",
            weight=weight,
            span=claim.span,
            image=answers.indexes[weighing.photo],
            region=None if seen is None else locate(regions, seen - self._average_claim),
            rival=rival,
        )


def _listed(claims: Sequence[Claim]) -> list[UnverifiedClaim]:
    return [UnverifiedClaim(kind=c.kind, question=c.question, span=c.span) for c in claims]
