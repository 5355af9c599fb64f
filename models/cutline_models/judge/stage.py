"""The judge stage: from a post and its photos' earlier uses to findings."""

from collections.abc import Sequence

from cutline_models.claims.reader import CaptionReader
from cutline_models.claims.spacy_parser import SpacyParser
from cutline_models.claims.syntax import Syntax
from cutline_models.judge.conflicts import Comparison, findings, worth_comparing
from cutline_models.judge.differences import Account
from cutline_models.judge.entailment import Entailment
from cutline_models.judge.files import JudgeFiles
from cutline_models.judge.messages import Finding, Hearing
from cutline_models.runtime.device import Device


class Judge:
    def __init__(self, files: JudgeFiles, device: Device) -> None:
        self._reader = CaptionReader(Syntax(files.cache_dir), SpacyParser())
        self._entailment = Entailment(files.fetch(), device)

    def __call__(self, hearings: Sequence[Hearing]) -> list[list[Finding]]:
        return [self._hear(hearing) for hearing in hearings]

    def _hear(self, hearing: Hearing) -> list[Finding]:
        text, comparisons = hearing.post.text, []
        (caption,) = self._reader.read([(text, hearing.lang)])
        for use in worth_comparing(text, caption, hearing.uses):
            (earlier,) = self._reader.read([(use.text, None)])
            if earlier.passages:
                old, new = earlier.passages[0].text, caption.passages[0].text
                pair = (new, old) if use.standing == "upheld" else (old, new)
                comparisons.append(Comparison(use, earlier, *self._entailment([pair])[0].tolist()))
        account = Account(text, caption.context, hearing.posted)
        return findings(account, float(bool(caption.claims)), hearing.uses, comparisons)
