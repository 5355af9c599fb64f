"""Pairs from a platform's alerts and its moderators' reviews of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from cutline_models.judge.accounts import Accounts
from cutline_models.judge.reading import Relation
from cutline_models.memory.uses import Provenance, Use
from cutline_models.training.judge.pairs import AGREES, CONFLICTS, HONEST, REPEATS, Pair
from cutline_models.words.dates import find_dates
from cutline_models.words.passages import Passage, split
from cutline_schemas.review import Review
from cutline_schemas.verdict import Span, Verdict


def reviewed_pairs(verdicts: Iterable[Verdict], reviews: Iterable[Review]) -> list[Pair]:
    """Both come oldest first. An alert's last decision counts, and reposts count once."""
    alerts = [each for each in verdicts if each.verdict == "out_of_context"]
    by_id, latest = {each.id: each for each in alerts}, {each.post_id: each.id for each in alerts}
    decisions: dict[str, list[tuple[str | None, bool]]] = defaultdict(list)
    for review in reviews:
        own = decisions[review.post_id]
        if review.decision == "undone":
            del own[-1:]
        else:
            own.append(
                (review.verdict_id or latest.get(review.post_id), review.decision == "upheld")
            )
    last = {alert: upheld for own in decisions.values() for alert, upheld in own}
    pairs = (
        pair
        for alert, upheld in last.items()
        if alert in by_id
        for pair in _pair(by_id[alert], upheld)
    )
    return list({(pair.earlier, pair.post): pair for pair in pairs}.values())


def _pair(alert: Verdict, upheld: bool) -> Iterator[Pair]:
    """The passage that was accused, beside the use that accused it."""
    if alert.basis == "pixels" or not (alert.evidence and alert.earlier_uses):
        return
    evidence, cited = alert.evidence[0], alert.earlier_uses[0]
    marks = evidence.marks or ([evidence.span] if evidence.span else [])
    passages = split(evidence.quote or alert.post.text)
    passage = next((each for each in passages if _within(each, (0, len(each.text)), marks)), None)
    passage = passage or next(iter(passages), None)
    stated = Provenance(place=cited.place, taken=cited.taken)
    earlier = Accounts(lambda *_: []).of_use(Use(0, "", cited.text, None, cited.standing, stated))
    if not passage:
        return
    dates = [each.span for each in find_dates(passage.text, passage.lang, None)]
    dating = tuple(span for span in dates if len(marks) == 1 and _within(passage, span, marks))
    texts = earlier.text, passage.text
    if dating:
        label = AGREES | CONFLICTS if upheld else HONEST
        yield Pair(*texts, label, "reviews", alert.case_id, dating=dating * upheld)
    elif earlier.text and cited.standing == "upheld":
        label = REPEATS if upheld else frozenset(Relation) - REPEATS
        yield Pair(*texts, label, "reviews", alert.case_id)
    elif earlier.text and cited.standing == "archive":
        yield Pair(*texts, CONFLICTS if upheld else HONEST, "reviews", alert.case_id)


def _within(passage: Passage, span: Span, marks: Iterable[Span]) -> bool:
    """Whether that range of the passage holds one of the marks whole."""
    start, end = passage.span(*span)
    return any(start <= mark[0] and mark[1] <= end for mark in marks)
