"""The checks of a post against its photos' earlier uses, from the judge's findings."""

from cutline_models.checks import Check, Opinion
from cutline_models.judge.evidence import evidence_of, sentence_of
from cutline_models.judge.files import JudgeFiles
from cutline_models.messages import Case


def memory_checks(files: JudgeFiles, threshold: float | None) -> list[Check]:
    """In order of precedence. `threshold` is the operator's own, which replaces the judge's."""

    def check(case: Case) -> Opinion | None:
        if not case.findings:
            return None
        finding = case.findings[0]
        return Opinion(
            "earlier_post" if finding.use.standing == "post" else "archive",
            0.942 if threshold is None else threshold,
            0,
            [evidence_of(finding)],
            sentence_of(finding),
            clears=not finding.accuses,
            use=finding.use,
            conflicting=[each.use for each in case.findings if each.accuses],
        )

    return [check]
