"""Weighs a post's passages against the earlier uses of one of its photos."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta

from cutline_models.judge.accounts import Accounts, as_read, likeness, wording
from cutline_models.judge.card import Card
from cutline_models.judge.comparison import Comparison, has_begun, is_a_plan, is_after, logit
from cutline_models.judge.marks import false_words, words_of
from cutline_models.judge.messages import Finding, Kind
from cutline_models.judge.reading import Reader, Relation
from cutline_models.memory.uses import Use
from cutline_models.spans import overlaps
from cutline_models.words.dates import StatedDate, parse_taken
from cutline_models.words.passages import Passage
from cutline_schemas.verdict import Span

CERTAIN = 7.0
"""The log-odds that stand for the very words that a moderator reviewed or an archive has."""
SURE_REPEAT = 1.0
"""The log-odds of a repeat from which a trusted caption clears a passage."""
COMPARED = {"archive": (16, 3, 1), "upheld": (0, 3, 1), "overturned": (0, 3, 1)}
"""Of each standing, so many of the oldest, of the most alike and of the newest uses are read."""
TEMPLATE_POSTS = 3
NEWS_CYCLE = timedelta(7)
_STEM = 5
_PHRASE = 4


class Trial:
    def __init__(
        self,
        passages: Sequence[Passage],
        uses: Sequence[Use],
        posted: date | None,
        accounts: Accounts,
        reader: Reader,
        card: Card,
    ) -> None:
        self._uses, self._posted = uses, posted
        self._accounts, self._reader, self._card = accounts, reader, card
        self._said = {passage: accounts.of_post(passage, posted) for passage in passages}
        self._heard = {passage: self._worth_hearing(passage) for passage in passages}

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """What the reader is sure to be asked, so that it can read many trials in one batch."""
        return [
            as_read(self._said[passage], self._accounts.of_use(use))
            for passage, uses in self._heard.items()
            for use in uses
        ]

    def findings(self) -> Iterator[Finding]:
        for passage, uses in self._heard.items():
            for finding in self._of_passage(passage, uses):
                others = (each for each in self._said if each != passage)
                debunked = finding.log_odds > 0 and (
                    self._debunk(finding.use, others) or self._tagged(finding.use, passage)
                )
                yield debunked or finding

    def repost_of(self, upheld: Use) -> Finding:
        """For a post with the very text that a moderator upheld."""
        others = (each for each in self._said if each.source != "text")
        return self._debunk(upheld, others) or Finding("upheld", upheld, CERTAIN)

    def _debunk(self, use: Use, passages: Iterable[Passage]) -> Finding | None:
        """A passage that corrects a lie speaks for the post. Alt text is too well hidden to."""
        for passage in passages:
            if passage.source != "alt":
                chance = self._compare(passage, use).chance(Relation.CORRECTS)
                if chance > 0.5:
                    return Finding("corrects", use, -logit(chance), words_of(passage))
        return None

    def _tagged(self, use: Use, passage: Passage) -> Finding | None:
        """A closing hashtag of one word labels the post, so it is read once more as its heading."""
        rest, _, last = passage.text.rpartition(" ")
        if passage.source != "text" or f"#{last}" not in passage.original.split():
            return None
        (reading,) = self._reader([(self._accounts.of_use(use).text, f"{last.title()}: {rest}")])
        chance = reading.chances[Relation.CORRECTS]
        return Finding("corrects", use, -logit(chance), words_of(passage)) if chance > 0.5 else None

    def _worth_hearing(self, passage: Passage) -> list[Use]:
        """The trusted uses, and the first plain one if the passage has a later date."""
        chosen: list[Use] = []
        texts = {use: self._accounts.of_use(use).text for use in self._trusted()}
        for standing, (oldest, alike, newest) in COMPARED.items():
            own = [use for use, text in texts.items() if use.standing == standing and text]
            by_likeness = sorted(own, key=lambda use: -likeness(texts[use], passage.text))
            chosen += own[:oldest] + by_likeness[:alike] + own[-newest:]
        for use in self._first_seen():
            if any(self._is_late(stated, use) for stated in self._said[passage].dates):
                chosen.append(use)
        return list(dict.fromkeys(chosen))

    def _of_passage(self, passage: Passage, uses: Sequence[Use]) -> list[Finding]:
        compared = {use: self._compare(passage, use) for use in uses}
        found = [each for use in uses for each in self._against(passage, use, compared[use])]
        repeats = {use: self._repeats(each) for use, each in compared.items()}
        for use in sorted(uses, key=lambda use: -repeats[use]):
            if (
                use.standing in ("archive", "overturned")
                and repeats[use] > SURE_REPEAT
                and self._covers(use, compared[use])
                and all(_is_answered(each, use, repeats[use]) for each in found)
            ):
                kind: Kind = "agrees" if use.standing == "archive" else "overturned"
                return [Finding(kind, use, -repeats[use], words_of(passage))]
        return found

    def _against(self, passage: Passage, use: Use, compared: Comparison) -> Iterator[Finding]:
        if (corrects := compared.chance(Relation.CORRECTS)) > 0.5:
            yield Finding("corrects", use, -logit(corrects), words_of(passage))
            return
        if use.standing == "upheld" and (repeats := self._repeats(compared, lie=True)) > 0:
            yield Finding("upheld", use, repeats, words_of(passage))
        dated = list(self._wrong_date(passage, use, compared))
        if use.standing == "archive" and compared.earlier.text:
            for finding in self._conflict(passage, use, compared):
                # A wrong date is further evidence against a passage that conflicts.
                more = sum(each.log_odds for each in dated if finding.log_odds > 0)
                yield replace(finding, log_odds=min(finding.log_odds + more, CERTAIN))
        yield from dated

    def _repeats(self, compared: Comparison, lie: bool = False) -> float:
        if wording(compared.post.text) == wording(compared.earlier.text):
            return CERTAIN
        signs = compared.upheld_signs(self._reader) if lie else compared.repeat_signs()
        return min(self._card.log_odds("upheld" if lie else "repeat", signs), CERTAIN - 1)

    def _covers(self, use: Use, compared: Comparison) -> bool:
        """Whether a trusted use bears out each place and each date that the passage states."""
        dates = (each for each in self._past_dates(compared) if compared.dating(each) > 0.5)
        return not compared.adds_a_place and all(
            compared.shares(each)
            or (use.seen_at and not self._is_late(each, use) and not compared.rules_out(each))
            for each in dates
        )

    def _conflict(self, passage: Passage, use: Use, compared: Comparison) -> Iterator[Finding]:
        log_odds = self._card.log_odds("conflict", compared.conflict_signs())
        if log_odds <= 0:
            if compared.chance(Relation.SILENT) < 0.5:
                yield Finding("story", use, log_odds, words_of(passage))
            return
        text, earlier = passage.text, compared.earlier
        marks = false_words(text, earlier.text, compared.reading)
        idle = marks and (self._is_planned(text, marks) or all(map(compared.is_borne_out, marks)))
        if idle and not compared.far_places:
            return
        far = [each for each in compared.far_places if overlaps(each.span, *marks)]
        if place := next(iter(far or compared.far_places * (not compared.agrees_on_a_place)), None):
            marks = false_words(text, earlier.text, compared.reading, [place.span])
            rival = use.provenance.place or compared.rival_place(self._reader).words
            yield Finding("place", use, log_odds, words_of(passage, marks, place.words), rival)
            return
        turned = compared.turned(self._reader).reading
        rivals = [earlier.text[slice(*each)] for each in false_words(earlier.text, text, turned)]
        yield Finding("story", use, log_odds, words_of(passage, marks), next(iter(rivals), None))

    def _is_planned(self, text: str, marks: Sequence[Span]) -> bool:
        """By the first mark, or by all of them where they are one phrase: "Mars by 2030"."""
        phrase = text[min(marks)[0] : max(marks)[1]]
        words = phrase if len(phrase.split()) <= _PHRASE else text[slice(*marks[0])]
        return is_a_plan(words, self._posted)

    def _wrong_date(self, passage: Passage, use: Use, compared: Comparison) -> Iterator[Finding]:
        """Any use proves that the photo existed by then. One right date in the passage clears."""
        dates = [each for each in self._past_dates(compared) if compared.dating(each) > 0.5]
        late = all(self._is_late(each, use) for each in dates)
        ruled_out = dates and use.standing == "archive" and all(map(compared.rules_out, dates))
        taken = self._taken(use, compared) if ruled_out else None
        if not dates or not (late or taken):
            return
        stated = max(dates, key=compared.dating)
        log_odds = self._card.log_odds("dating", compared.dating_signs(stated))
        words = words_of(passage, [stated.span])
        finding = Finding("date" if taken else "outdated", use, log_odds, words, taken)
        if log_odds > 0 and not (use.standing == "post" and self._is_template(passage)):
            yield finding

    def _taken(self, use: Use, compared: Comparison) -> str | None:
        """A trusted use's words for when the photo was taken, which "the 2004 tsunami" is not."""
        if parse_taken(use.provenance.taken):
            return use.provenance.taken
        turned = compared.turned(self._reader)
        fixed = (each for each in compared.earlier.dates if not each.relative)
        return next((each.words for each in fixed if turned.dating(each) > 0.5), None)

    def _is_template(self, passage: Passage) -> bool:
        """A meme: for more than a week people have posted it with words that say nothing of it."""
        texts = {self._accounts.of_use(use).text for use in self._uses} - {""}
        days = [use.seen_at for use in self._uses if use.seen_at]
        if self._trusted() or len(texts) < TEMPLATE_POSTS or max(days) - min(days) <= NEWS_CYCLE:
            return False
        readings = self._reader([(passage.text, text) for text in sorted(texts)])
        return all(each.chances[Relation.SILENT] > 0.5 for each in readings)

    def _compare(self, passage: Passage, use: Use) -> Comparison:
        earlier = self._accounts.of_use(use)
        (reading,) = self._reader([as_read(self._said[passage], earlier)])
        return Comparison(self._said[passage], earlier, reading)

    def _trusted(self) -> list[Use]:
        return [use for use in self._uses if use.standing != "post"]

    def _first_seen(self) -> list[Use]:
        dated = [(use.seen_at, at) for at, use in enumerate(self._uses) if use.seen_at]
        return [self._uses[min(dated)[1]]] if dated else []

    def _past_dates(self, compared: Comparison) -> list[StatedDate]:
        return [each for each in compared.post.dates if has_begun(each, self._posted)]

    def _is_late(self, stated: StatedDate, use: Use) -> bool:
        seen = use.seen_at
        return bool(seen and has_begun(stated, self._posted) and is_after(stated, seen.date()))


def _is_answered(finding: Finding, trusted: Use, repeats: float) -> bool:
    """Whether a passage that repeats a trusted use, with its places and dates, escapes a finding.

    A vague caption must not excuse a story that another caption refutes. So the repeat has to be
    the surer of the two, or the disputed words have to be the trusted use's own.
    """
    if finding.kind not in ("story", "upheld") or finding.log_odds < repeats:
        return True
    said, own = wording(finding.words.said).split(), wording(trusted.text)
    return finding.use != trusted and bool(said) and all(word[:_STEM] in own for word in said)
