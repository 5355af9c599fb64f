"""From posts and their photos' earlier uses to findings. This imports no torch."""

from collections.abc import Callable, Sequence
from datetime import date

from cutline_models.copies.messages import Sketch
from cutline_models.judge.accounts import Accounts, wording
from cutline_models.judge.card import Card
from cutline_models.judge.comparison import GRACE
from cutline_models.judge.messages import CLEARING, Finding, Hearing
from cutline_models.judge.reading import Reader, Reading
from cutline_models.judge.trial import CERTAIN, Trial
from cutline_models.memory.uses import Use
from cutline_models.runtime.cache import RecentCache
from cutline_models.words.passages import Passage, passages_of
from cutline_models.words.places import Gazetteer
from cutline_models.words.shortlist import shortlist
from cutline_schemas.verdict import WordsSource

ReadImage = Callable[[bytes, int, Sequence[Sketch], str | None], list[Passage]]

MOST_PASSAGES = 4
"""For each photo."""
_REMEMBERED_PAIRS = 2048
_SOURCES: tuple[WordsSource, ...] = "text", "link_title", "content_warning", "alt", "image"
"""In the order in which the memory joins a post's words."""


class Weigher:
    def __init__(
        self, reader: Reader, card: Card, gazetteer: Gazetteer, read_image: ReadImage
    ) -> None:
        self._reader, self._card = reader, card
        self._gazetteer, self._read_image = gazetteer, read_image
        self._accounts = Accounts(gazetteer.find)
        self._readings: RecentCache[Reading] = RecentCache(_REMEMBERED_PAIRS)

    def __call__(self, hearings: Sequence[Hearing]) -> list[list[Finding]]:
        """For each post the gravest finding first, or else the one that clears it."""
        prepared = list(map(self._prepare, hearings))
        self._read([pair for _, own in prepared for trial in own.values() for pair in trial.pairs])
        return [_findings(review, trials) for review, trials in prepared]

    def _prepare(self, hearing: Hearing) -> tuple[Use | None, dict[int, Trial]]:
        """The review of the post's very words, if there is one, and a trial for each photo."""
        images = {use.image for use in hearing.uses if _can_refute(use, hearing.posted)}
        uses = {
            image: [use for use in hearing.uses if use.image == image] for image in sorted(images)
        }
        passages = passages_of(hearing.post, hearing.lang) if images else []
        for image in sorted(images & hearing.files.keys()):
            known = [use.sketch for use in uses[image] if use.sketch]
            passages += self._read_image(hearing.files[image], image, known, hearing.lang)
        review, reviewed = _review_of(passages, hearing.uses)
        if review and review.standing == "overturned":
            passages = [each for each in passages if each.source not in reviewed]
        trials = {}
        for image, own in uses.items():
            chosen = [each for each in passages if each.image in (None, image)]
            chosen = shortlist(chosen, [own[0].text], self._gazetteer, MOST_PASSAGES)
            trials[image] = Trial(
                chosen, own, hearing.posted, self._accounts, self._read, self._card
            )
        return review, trials

    def _read(self, pairs: Sequence[tuple[str, str]]) -> list[Reading]:
        """A pair is read once, so a viral repost costs the network nothing."""
        known = {pair: found for pair in pairs if (found := self._readings.get(repr(pair)))}
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in known]:
            known |= zip(new, self._reader(new), strict=True)
            self._readings.update({repr(pair): known[pair] for pair in new})
        return [known[pair] for pair in pairs]


def _can_refute(use: Use, posted: date | None) -> bool:
    """A plain post refutes only a date, and none while the photo is new."""
    old = use.seen_at is not None and (not posted or posted - use.seen_at.date() > GRACE)
    return use.standing != "post" or old


def _review_of(
    passages: Sequence[Passage], uses: Sequence[Use]
) -> tuple[Use | None, tuple[WordsSource, ...]]:
    """The latest review of the post's text, or of that and its other words, and which those are."""
    reviewed = [use for use in uses if use.standing in ("upheld", "overturned")]
    scopes = {}
    for sources in (_SOURCES[:1], _SOURCES[:-1], _SOURCES) if reviewed else ():
        fields = (each.original for source in sources for each in passages if each.source == source)
        scopes[wording("\n".join(dict.fromkeys(fields)))] = sources
    found = (
        (use, scopes[words]) for use in reversed(reviewed) if (words := wording(use.text)) in scopes
    )
    return next(found, (None, ()))


def _findings(review: Use | None, trials: dict[int, Trial]) -> list[Finding]:
    found = [finding for trial in trials.values() for finding in trial.findings()]
    if review and review.standing == "overturned":
        found.append(Finding("overturned", review, -CERTAIN))
    elif review:
        found.insert(0, trials[review.image].repost_of(review))
    found.sort(key=lambda finding: -finding.log_odds)
    clearing = [finding for finding in found if finding.kind in CLEARING]
    return clearing[-1:] if clearing and found[0].log_odds <= 0 else found
