"""The check of a caption against its photo's pixels."""

import numpy as np

from cutline_models.checks import Abstention, Opinion
from cutline_models.messages import Answers, Case
from cutline_models.pixels.explanation import explain
from cutline_models.pixels.ranker import rivals
from cutline_models.pixels.ranker.ranker import Ranker, Weighing
from cutline_models.pixels.regions import REGIONS
from cutline_schemas.verdict import Decision, Evidence


class PixelCheck:
    def __init__(self, ranker: Ranker, threshold: float) -> None:
        self._ranker = ranker
        self._threshold = threshold
        current = ranker.card.rival_prompts == rivals.PROMPTS
        measured = ranker.card.rivals if current else {}
        self._families = {name for name, record in measured.items() if rivals.is_trusted(*record)}
        self._prompts = ranker.weights.get("rivals", np.zeros(0))

    def __call__(self, case: Case) -> Opinion | Abstention:
        text, photos = case.post.text, len(case.post.images)
        weighing = self._ranker.weigh(case.answers)
        if not isinstance(weighing, Weighing):
            return Abstention(weighing, explain("inconclusive", weighing, [], text, photos))
        evidence = self._evidence(weighing, case.answers)
        decision: Decision = "consistent" if weighing.score <= 0.5 else "inconclusive"
        decision = "out_of_context" if weighing.score > self._threshold else decision
        said = explain(decision, None, evidence, text, photos)
        return Opinion("pixels", self._threshold, weighing.bias, evidence, said)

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
