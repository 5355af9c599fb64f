"""Turns the network's readings into log-odds, and sets the thresholds, on pairs it never saw."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache

import numpy as np
from sklearn.linear_model import LogisticRegression

from cutline_models.checks import chance
from cutline_models.judge.accounts import Accounts
from cutline_models.judge.card import Card, MemoryBasis, Question
from cutline_models.judge.comparison import Comparison, logit
from cutline_models.judge.messages import Finding, Hearing
from cutline_models.judge.reading import Reader, Reading, Relation
from cutline_models.judge.weigher import Weigher
from cutline_models.memory.uses import Use
from cutline_models.spans import overlaps
from cutline_models.training.judge.pairs import CONFLICTS, REPEATS, Pair
from cutline_models.words.passages import split
from cutline_models.words.places import Gazetteer
from cutline_schemas.times import parse_time
from cutline_schemas.verdict import JudgedPost

FALSE_ALARMS, MOST_FALSE_ALARMS = 0.01, 0.015
"""What the archive's threshold allows as a mean over the honest sets, and in each large one."""
_LARGE_SET = 100
FALSE_REPEATS = 0.01
"""The share of honest posts that may pass for a repeat of an upheld lie about their photo."""
WRONG_DATES = 0.02
"""The share of time words that do not date the photo which may pass an earlier post's threshold."""
_STORY_DAY = date(2026, 12, 1)

Example = tuple[Question, list[float], bool]


def calibrate(
    reader: Reader,
    gazetteer: Gazetteer,
    card: Card,
    written: Sequence[Pair],
    real: Sequence[Pair],
    upheld: Sequence[Pair],
) -> Card:
    """The signs are weighed on all of the pairs. The archive's threshold rests on real ones.

    `upheld` has posts beside a false caption of their photo.
    """
    read = cache(lambda pair: reader([pair])[0])

    def remembering(pairs: Sequence[tuple[str, str]]) -> list[Reading]:
        return list(map(read, pairs))

    signs, truths = defaultdict(list), defaultdict(list)
    accounts = Accounts(gazetteer.find)
    for pair in (*written, *real):
        for question, own, truth in _examples(pair, accounts, remembering):
            signs[question].append(own)
            truths[question].append(truth)
    weights = {question: _fit(signs[question], truths[question]) for question in signs}
    weights["dating"][-1] = round(weights["dating"][-1] + _wrong_date_odds(real, accounts), 3)
    card = card.model_copy(update={"calibration": weights})
    honest = [pair for pair in real if Relation.CONFLICTS not in pair.label]
    findings = Weigher(remembering, card, gazetteer, lambda *_: [])(list(map(hearing_of, honest)))
    undated = [own for own, true in zip(signs["dating"], truths["dating"], strict=True) if not true]
    scores = [chance(card.log_odds("dating", own)) for own in undated]
    thresholds: dict[MemoryBasis, float] = {
        "archive": _threshold(list(map(score_of, findings)), [pair.kind for pair in honest]),
        "earlier_post": max(float(np.quantile(scores, 1 - WRONG_DATES)), 0.5),
    }
    rounded = {basis: round(threshold, 3) for basis, threshold in thresholds.items()}
    weights["upheld"] = _fit_upheld(upheld, accounts, remembering, rounded["archive"])
    return card.model_copy(update={"calibration": weights, "thresholds": rounded})


def hearing_of(pair: Pair) -> Hearing:
    """The post, with the earlier caption archived."""
    seen = parse_time(pair.earlier_day) if pair.earlier_day else None
    posted = parse_time(pair.posted).date() if pair.posted else None
    use = Use(0, "earlier", pair.earlier, seen, "archive")
    return Hearing(JudgedPost(text=pair.post, images=[]), None, {}, [use], posted)


def score_of(findings: Sequence[Finding]) -> float:
    return chance(findings[0].log_odds) if findings else 0.0


def _examples(pair: Pair, accounts: Accounts, reader: Reader) -> Iterator[Example]:
    if len(split(pair.post)) != 1:
        return
    compared = _compare(pair, accounts, reader)
    if pair.label == CONFLICTS or Relation.CONFLICTS not in pair.label:
        yield "conflict", compared.conflict_signs(), pair.label == CONFLICTS
    if pair.label == REPEATS or Relation.REPEATS not in pair.label:
        yield "repeat", compared.repeat_signs(), pair.label == REPEATS
    if pair.dating is not None and compared.post.text == pair.post:
        for stated in compared.post.dates:
            yield "dating", compared.dating_signs(stated), overlaps(stated.span, *pair.dating)


def _fit_upheld(
    pairs: Sequence[Pair], accounts: Accounts, reader: Reader, threshold: float
) -> list[float]:
    """A repeat shares the archive's threshold, so its bias falls until few honest posts pass."""
    signs = [_compare(pair, accounts, reader).upheld_signs(reader) for pair in pairs]
    lies = np.array([pair.label == REPEATS for pair in pairs])
    *weights, bias = _fit(signs, lies.tolist())
    honest = np.quantile(np.array(signs, float)[~lies] @ weights, 1 - FALSE_REPEATS)
    return [*weights, round(min(bias, logit(threshold) - float(honest)), 3)]


def _compare(pair: Pair, accounts: Accounts, reader: Reader) -> Comparison:
    (use,) = hearing_of(pair).uses
    post, earlier = accounts.of_post(split(pair.post)[0], _STORY_DAY), accounts.of_use(use)
    return Comparison(post, earlier, reader([(earlier.text, post.text)])[0])


def _wrong_date_odds(pairs: Sequence[Pair], accounts: Accounts) -> float:
    """How much more often, in log-odds, lies state a date that the caption rules out.

    The fit says only whether words date the photo. That the date is wrong is evidence too.
    """
    wrong: dict[bool, list[bool]] = {True: [True, False], False: [True, False]}
    for pair in pairs:
        hearing = hearing_of(pair)
        earlier = accounts.of_use(hearing.uses[0])
        posts = (accounts.of_post(each, hearing.posted) for each in split(pair.post))
        compared = (Comparison(post, earlier, Reading((), ())) for post in posts)
        ruled_out = any(each.rules_out(stated) for each in compared for stated in each.post.dates)
        wrong[pair.label == CONFLICTS].append(ruled_out)
    return float(np.log(np.mean(wrong[True]) / np.mean(wrong[False])))


def _fit(signs: Sequence[Sequence[float]], truths: Sequence[bool]) -> list[float]:
    model = LogisticRegression(class_weight="balanced").fit(np.array(signs, float), truths)
    return [round(float(each), 3) for each in (*model.coef_[0], *model.intercept_)]


def _threshold(scores: Sequence[float], kinds: Sequence[str]) -> float:
    """Each honest set counts alike, however many pairs it has."""
    weights = [1 / kinds.count(kind) for kind in kinds]
    level = np.quantile(scores, 1 - FALSE_ALARMS, weights=weights, method="inverted_cdf")
    sets = ([s for s, own in zip(scores, kinds, strict=True) if own == kind] for kind in set(kinds))
    large = (each for each in sets if len(each) >= _LARGE_SET)
    levels = (np.quantile(each, 1 - MOST_FALSE_ALARMS, method="inverted_cdf") for each in large)
    return float(max(level, 0.5, *levels))
