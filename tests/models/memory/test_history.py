"""Events in an unusual order, and what follows for alerts. On SQLite and on PostgreSQL."""

import time

import pytest

from cutline_models.errors import BadInput
from cutline_models.memory import erasure, pending, trust, visibility
from cutline_models.memory.history import Stamp
from tests.support import edits


def causes(memory):
    return [(each.post_id, each.cause) for each in memory.retractions]


@pytest.mark.parametrize(
    "then",
    [
        lambda memory: memory.delete("a"),
        lambda memory: memory(erasure.forget, [], ["u"]),
        lambda memory: memory(erasure.delete_author, "u", memory.stamp()),
        lambda memory: memory.post("a", "honest now", None),
    ],
    ids=["deleted", "erased by author", "account deleted", "edited"],
)
def test_a_redrive_brings_nothing_back(memory, then):
    failed = memory.post("a", "lie", author="u", fails=True)
    then(memory)
    assert memory(visibility.is_outdated, failed.stamp)
    assert (memory.redrive(failed), memory.alerts, memory.uses()) == (None, [], [])


def test_an_edit_back_to_accused_words_gets_a_new_alert(memory):
    records = [memory.post("a", text) for text in ("lie", "honest", "lie", "lie")]
    for record in records:
        memory.deliver(record)
    assert len({alert.id for alert in memory.alerts}) == 2
    assert (memory.accused, causes(memory)) == (["a"], [("a", "edited")])
    assert [use.text for use in memory.uses()] == ["lie"]


def test_an_import_can_go_back_and_mend_its_label(memory):
    for text, origin in [("A", "archive"), ("B", "archive"), ("A", "upheld"), ("A", "archive")]:
        assert memory.archive("w", text, origin=origin) == "added"
        assert [(use.text, use.standing) for use in memory.uses()] == [(text, origin)]
    assert memory.archive("w", "A") == "known"


def test_a_private_post_can_become_public_again(memory):
    for record in [memory.post("a", public=public) for public in (True, False, True)]:
        memory.deliver(record)
        assert memory.earlier() == ["a"]


@pytest.mark.parametrize("log", ["posts/id/0", "posts/id/1"])
def test_a_deletion_with_an_earlier_clock_still_retracts(memory, log):
    record = memory.post("a", "lie")
    memory.delete("a", memory.stamp(record.stamp.at - 2, log))
    assert (causes(memory), memory.deliver(record)) == ([("a", "deleted")], None)


def test_a_deletion_that_overtakes_its_post_on_another_partition_covers_it(memory):
    memory.delete("a", memory.stamp(time.time() - 2, "posts/id/1"))
    memory.post("a", "lie")
    assert (memory.verdicts, memory.uses()) == ([], [])


def test_offsets_of_a_topic_that_was_made_again_are_not_compared(memory):
    record = memory.post("a", "lie")
    memory.delete("a", Stamp("posts/new/0", 0, record.stamp.at))
    assert memory.accused == []


def test_a_record_with_no_time_is_dated_by_its_arrival(memory):
    memory.post("a", at=None)
    assert memory.uses()[0].seen_at.timestamp() == pytest.approx(time.time(), abs=600)


def test_an_overturn_retracts_the_whole_case_and_an_uphold_raises_it_again(memory):
    for post_id in "ab":
        memory.post(post_id, "lie")
    memory.post("hidden", "lie", public=False)
    memory.post("c", "lie", "rocket")
    memory.review("b", "overturned")
    memory.post("d", "lie")
    memory.judge_again()
    assert memory.accused == ["c"]
    assert {(each.overturned_by, each.public) for each in memory.retractions} == {
        ("moderator", True),
        ("moderator", False),
    }
    memory.review("a", "upheld")
    memory.judge_again()
    assert memory.accused == ["a", "b", "c", "d", "hidden"]
    assert {use.standing for use in memory.uses()} == {"post", "upheld"}


def test_a_review_of_an_unknown_verdict_is_an_error(memory):
    memory.post("a", "lie")
    with pytest.raises(BadInput, match="no verdict with this id"):
        memory.review("a", "overturned", verdict_id="unknown")
    assert memory.accused == ["a"]


def test_a_retraction_is_given_again_until_it_was_published(memory):
    memory.post("a", "lie")
    stamp = memory.stamp()
    first, again = (memory(erasure.delete_post, "a", stamp).retractions for _ in range(2))
    assert first == again != []
    memory.tell(first)
    assert memory(erasure.delete_post, "a", stamp).retractions == []


@pytest.mark.parametrize("forgotten", [(["post-one"], []), ([], ["author-one"])])
def test_a_takedown_keeps_an_upheld_case_and_forget_does_not(memory, forgotten):
    memory.post("post-one", "fitting words", author="author-one")
    memory.review("post-one", "upheld")
    memory.delete("post-one")
    assert b"-one" not in memory.stored()
    memory.post("b", "fitting")
    (alert,) = memory.standing
    assert [(use.post_id, use.text) for use in alert.earlier_uses] == [("", "")]
    assert memory(erasure.forget, *forgotten) == 1
    assert (memory.earlier(), b"fitting words" in memory.stored()) == (["b"], False)


def test_late_evidence_raises_and_retracts_alerts_with_ids_of_their_own(memory):
    records = [memory.post("a", "other place"), memory.post("b", "other", edit=edits.crop)]
    memory.post("honest")
    memory.archive("w", "A cat", source="feed")
    memory.judge_again()
    assert (memory.accused, len({v.id for v in memory.verdicts})) == (["a", "b"], 5)
    assert [memory.deliver(record).basis for record in records] == [None, None]
    assert memory.deliver(records[0], round_=1).id in {alert.id for alert in memory.standing}
    memory(erasure.forget, [], [], ["w"])
    memory.judge_again()
    assert (memory.accused, {each.overturned_by for each in memory.retractions}) == (
        [],
        {"evidence"},
    )


def test_an_old_post_from_a_lagging_partition_is_late_evidence(memory):
    memory.post("new")
    memory.post("old", at=1.5e9, log="posts/id/1")
    memory(pending.queue_posts, 2**62, 7)
    (due,) = memory(pending.due, "posts", [0], 10)
    verdict = memory.deliver(memory.records[due.position], due.round)
    assert [use.post_id for use in verdict.earlier_uses] == ["old"]


def test_trust_is_given_and_taken_back(memory):
    memory.post("wire", "A cat", author="agency")
    memory.post("a", "other place")
    for authors, accused in [(["agency"], ["a"]), ([], [])]:
        memory(trust.trust_only, authors)
        memory.judge_again()
        assert memory.accused == accused
        assert memory.uses()[-1].standing == ("archive" if authors else "post")


def test_what_was_published_is_hidden_once_it_is_erased(memory):
    memory.post("a", "lie first", author="u")
    memory.post("b", "lie second")
    first, second = memory.alerts
    cursor = memory(visibility.erasures_since, None).cursor
    assert memory(visibility.earlier_sketch, second).startswith(b"\xff\xd8")
    memory.post("a", "honest now", author="u")
    assert [memory(visibility.gone_uses, v, False) for v in (first, second)] == [set(), set()]
    memory(erasure.forget, [], ["u"])
    assert [memory(visibility.gone_uses, v, False) for v in (first, second)] == [None, {0}]
    assert memory(visibility.erasures_since, cursor).keys >= visibility.keys_of(first)
    assert memory(visibility.earlier_sketch, second) is None
