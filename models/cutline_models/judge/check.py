"""The checks of a post against its photos' earlier uses, from the judge's findings."""

import math
from dataclasses import dataclass

from cutline_models.checks import Check, Opinion, chance
from cutline_models.judge.card import MemoryBasis
from cutline_models.judge.evidence import evidence_of, sentence_of
from cutline_models.judge.files import JudgeFiles
from cutline_models.judge.messages import CLEARING, Finding
from cutline_models.messages import Case

HONEST_PER_LIE: dict[MemoryBasis, int] = {"archive": 20, "earlier_post": 50}
"""Assumed, among posts whose photo has such a use. It turns a score into a priority."""
_TRUSTED = -7.0


def memory_checks(files: JudgeFiles, threshold: float | None) -> list[Check]:
    """In order of precedence. `threshold` is the operator's own, which replaces the judge's."""
    archive, earlier_post = (
        _EarlierUses(basis, files.card.thresholds[basis] if threshold is None else threshold)
        for basis in HONEST_PER_LIE
    )
    return [archive.trusted_author, archive, earlier_post]


@dataclass(frozen=True)
class _EarlierUses:
    basis: MemoryBasis
    threshold: float

    def __call__(self, case: Case) -> Opinion | None:
        own = [finding for finding in case.findings if basis_of(finding) == self.basis]
        if not own:
            return None
        finding = own[0]
        evidence = evidence_of(finding, case.answers.caption.claims)
        return Opinion(
            self.basis,
            self.threshold,
            0,
            [evidence],
            sentence_of(finding, evidence),
            priority=chance(finding.log_odds - math.log(HONEST_PER_LIE[self.basis])),
            clears=finding.kind in CLEARING,
            use=finding.use,
            conflicting=[each.use for each in own if chance(each.log_odds) > self.threshold],
            language=finding.words.lang,
        )

    def trusted_author(self, case: Case) -> Opinion | None:
        if not (case.recollection.trusted and case.photos):
            return None
        explanation = "The author is a trusted account."
        return Opinion(self.basis, self.threshold, _TRUSTED, [], explanation, clears=True)


def basis_of(finding: Finding) -> MemoryBasis:
    return "earlier_post" if finding.use.standing == "post" else "archive"
