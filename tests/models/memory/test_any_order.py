"""Any mix of events, in any order and with any clocks, against a small reference model."""

import time
from dataclasses import dataclass, field

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from cutline_models.memory import archive, erasure
from cutline_models.memory.uses import digest
from tests.support.memory import Memory

POSTS = st.sampled_from("abc")
PHOTOS = st.sampled_from(["cat", "cat", "rocket"])
CLOCKS = st.sampled_from([0, 0, -2, -1e8, None])
RARELY = st.sampled_from([False, False, False, True])
ANY = st.integers(0, 20)


@dataclass
class Version:
    """A post's content between two edits, as the reference model has it."""

    post: str
    story: str
    photo: str
    public: bool
    kept: bool
    gone: bool = False
    reviewed: bool = False
    verdicts: set = field(default_factory=set)

    @property
    def case(self):
        return digest(self.photo, self.story)

    @property
    def text(self):
        return words(self.post, self.story, self.public)


def words(post, story, public):
    return f"{story} <{post} said {story} in {'public' if public else 'private'}>"


class Machine(RuleBasedStateMachine):
    def __init__(self, memory):
        super().__init__()
        self.memory = memory
        for table in ("uses", "versions", "history", "ledger", "photos", "learned"):
            memory(lambda database, table=table: database.run(f"DELETE FROM {table}"))
        memory(lambda database: database.scrub())
        memory.verdicts, memory.alerts, memory.retractions = [], [], []
        self.versions, self.repeats, self.failed = [], [], []
        self.latest, self.decisions, self.entry = {}, {}, None
        self.barred, self.deleted, self.ever_upheld, self.said = set(), set(), set(), set()
        self.checked = self.checked_alerts = 0
        self.retracted = set()

    def of(self, post):
        return [version for version in self.versions if version.post == post]

    def hide(self, versions, keep_cases=True):
        for version in versions:
            version.gone = True
            version.kept &= keep_cases and self.ruling(version) == "upheld"

    def ruling(self, version):
        decision = self.decisions.get(version.case) if version.reviewed else None
        return None if decision == "undone" else decision

    def judged(self, record):
        content = record.text.split()[0], record.name, record.public
        last = self.of(record.id)[-1:]
        if not any((v.story, v.photo, v.public) == content and not v.gone for v in last):
            kept = record.public and record.id not in self.barred
            self.versions.append(Version(record.id, *content, kept))
        self.latest[record.id] = record, True
        self.of(record.id)[-1].verdicts.add(self.memory.verdicts[-1].id)

    @rule(
        post=POSTS,
        story=st.sampled_from(["lie", "honest", "other"]),
        photo=PHOTOS,
        private=RARELY,
        fails=RARELY,
        clock=CLOCKS,
    )
    def publish(self, post, story, photo, private, fails, clock):
        # After `forget`, which has no offset, only its clock says that a post is a new one.
        at = time.time() + 60 if post in self.barred else stamp_time(clock)
        text = words(post, story, not private)
        self.said.add(text)
        record = self.memory.post(post, text, photo, not private, f"u{post}", at=at, fails=fails)
        self.latest[post] = record, False
        if private:
            self.hide(version for version in self.of(post) if version.public)
        if fails:
            self.failed.append(record)
        else:
            self.judged(record)
            self.repeats.append(lambda: self.memory.deliver(record))

    @rule(post=POSTS, clock=CLOCKS)
    def delete(self, post, clock):
        stamp = self.memory.stamp(stamp_time(clock))
        self.repeats.append(lambda: self.memory.delete(post, stamp))
        self.repeats[-1]()
        self.end(post, keep_cases=True)
        self.deleted.update(*(version.verdicts for version in self.of(post)))

    @rule(post=POSTS, by_author=st.booleans())
    def forget(self, post, by_author):
        self.memory(erasure.forget, *(([], [f"u{post}"]) if by_author else ([post], [])))
        self.end(post, keep_cases=False)

    def end(self, post, keep_cases):
        self.hide(self.of(post), keep_cases)
        self.barred.add(post)
        self.latest.pop(post, None)

    @precondition(lambda self: self.versions)
    @rule(which=ANY, decision=st.sampled_from(["upheld", "overturned", "undone"]), clock=CLOCKS)
    def review(self, which, decision, clock):
        version = self.versions[which % len(self.versions)]
        stamp, named = self.memory.stamp(stamp_time(clock), "reviews/id/0"), min(version.verdicts)
        self.repeats.append(
            lambda: self.memory.review(version.post, decision, stamp, verdict_id=named)
        )
        self.repeats[-1]()
        reposts = [each for each in self.versions if each.case == version.case]
        next((each for each in (version, *reposts) if each.kept), version).reviewed = True
        self.decisions[version.case] = decision
        self.ever_upheld |= {version.case} if decision == "upheld" else set()
        self.hide(each for each in reposts if each.gone)

    @rule(text=st.sampled_from(["A", "B", None]))
    def import_or_withdraw(self, text):
        if text:
            self.memory.archive("w", text)
        else:
            self.memory(archive.withdraw, None, "w")
        self.entry = text

    @precondition(lambda self: self.repeats)
    @rule(which=ANY)
    def redeliver(self, which):
        self.repeats[which % len(self.repeats)]()

    @precondition(lambda self: self.failed)
    @rule(which=ANY)
    def redrive(self, which):
        record = self.failed.pop(which % len(self.failed))
        is_latest = self.latest.get(record.id, [None])[0] is record
        assert bool(self.memory.redrive(record)) == is_latest
        if is_latest:
            self.judged(record)

    @invariant()
    def the_memory_agrees_with_the_model(self):
        self.memory.judge_again()
        for verdict in self.memory.verdicts[self.checked :]:
            if verdict.round:
                self.of(verdict.post_id)[-1].verdicts.add(verdict.id)
        self.check_uses()
        self.check_alerts()
        self.check_words()

    def check_uses(self):
        for photo in ("cat", "rocket"):
            expected = {("w", self.entry, "archive")} if self.entry and photo == "cat" else set()
            cases = {}
            for version in (v for v in self.versions if v.kept and v.photo == photo):
                if ruling := self.ruling(version):
                    cases[version.text] = ruling
                elif version is self.of(version.post)[-1]:
                    expected.add((version.post, version.text, "post"))
            uses = self.memory.uses(photo)
            reviewed = [use for use in uses if use.standing in ("upheld", "overturned")]
            assert {use.text: use.standing for use in reviewed} == cases
            assert {(u.post_id, u.text, u.standing) for u in uses if u not in reviewed} == expected

    def check_alerts(self):
        standing = self.memory.standing
        assert not self.retracted & {a.id for a in self.memory.alerts[self.checked_alerts :]}
        self.checked_alerts = len(self.memory.alerts)
        self.retracted = {each.verdict_id for each in self.memory.retractions}
        for alert in standing:
            assert alert.id not in self.deleted
            assert self.decisions.get(alert.case_id) != "overturned"
        for post in (post for post, (_, judged) in self.latest.items() if judged):
            version, accused = self.of(post)[-1], post in self.memory.accused
            decision = self.decisions.get(version.case)
            if decision == "overturned":
                assert not accused
            elif version.story == "lie":
                assert accused
            elif version.kept and version.case not in self.ever_upheld:
                assert accused == (
                    (version.story, version.photo) == ("other", "cat") and bool(self.entry)
                )
            elif version.kept and decision == "upheld" and version.reviewed:
                assert accused

    def check_words(self):
        """Only a post's own verdict may hold words that are not public, and only while it lives."""
        shown = {version.text for version in self.versions if version.kept and not version.gone}
        for verdict in self.memory.verdicts[self.checked :]:
            assert verdict.post.text in {v.text for v in self.of(verdict.post_id) if not v.gone}
            assert {use.text for use in verdict.earlier_uses} <= shown | {"", "A", "B"}
        self.checked = len(self.memory.verdicts)
        stored = self.memory.stored()
        for text in self.said - {version.text for version in self.versions if version.kept}:
            assert text.encode() not in stored


def stamp_time(clock):
    return None if clock is None else time.time() + clock


def test_events_in_any_order(location):
    memory = Memory(location)
    run_state_machine_as_test(
        lambda: Machine(memory),
        settings=settings(
            max_examples=8 if "://" in location else 25,
            stateful_step_count=25,
            suppress_health_check=list(HealthCheck),
        ),
    )
