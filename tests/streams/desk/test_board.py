"""What the board makes of the three topics."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline_schemas.review import Review
from cutline_streams.desk import rates
from cutline_streams.desk.board import Board, Query, best
from tests.streams.desk.events import alert, claim, retraction, use


def board_of(*alerts):
    board = Board()
    for at, each in enumerate(alerts, 1):
        board.add(each, at, (0, at))
    return board


def listed(board, **query):
    query = Query(**query)
    return [[a.post_id for a in case.posts] for case in best(board.matching(query), query, 99)]


def review(of, decision, **fields):
    return Review(post_id=of.post_id, decision=decision, **fields)


def test_reposts_fold_and_reach_raises_a_case():
    viral = [alert(f"v{n}", "viral", priority=0.5) for n in range(6)]
    board = board_of(alert("weak", "a", priority=0.2), alert("sure", "b", priority=0.95), *viral)
    board.add(viral[0], 99)
    assert listed(board) == [[f"v{n}" for n in range(6)], ["sure"], ["weak"]]
    assert listed(board, order="newest")[1:] == [["sure"], ["weak"]]


def test_a_released_alert_on_pixels_ranks_below_one_on_an_archive():
    board = board_of(alert("pixels", "a"), alert("archive", "b", earlier_uses=[use()], score=0.95))
    assert listed(board) == [["archive"], ["pixels"]]


@pytest.mark.parametrize(
    "search",
    ["l'ete", "L’ÉTÉ", "lodz breaking", "reuters", "МОСКВА", "مصر", "東京", "@maria", "p1"],
)
def test_search_reads_all_words_however_they_are_spelled(search):
    found = alert(
        "p1",
        "𝐁𝐫𝐞𝐚𝐤𝐢𝐧𝐠: l’été à Łódź",
        post={"author_id": "@María"},
        earlier_uses=[use("Москва, مِصْر", publisher="Reuters")],
        evidence=[claim("earlier_use", source="image", quote="東京で地震")],
    )
    assert listed(board_of(found, alert("other", "nothing")), search=search) == [["p1"]]


def test_an_edit_replaces_the_alert_before_it_and_going_back_restores_it():
    first, second = alert("p", "first words", 1), alert("p", "second words", 2)
    board = board_of(first, second)
    assert (listed(board, search="first"), listed(board, search="second")) == ([], [["p"]])
    board.retract(retraction(first, "edited"), 3)
    board.add(first, 4)  # A redelivery
    assert listed(board, search="first") == []
    board.add(alert("p", "first words", 3), 5)
    assert (listed(board, search="first"), listed(board, search="second")) == ([["p"]], [])


def test_an_upheld_case_outlasts_its_post_without_the_words():
    lie = alert("p", "secret words", language="es")
    board = board_of(lie)
    board.review(review(lie, "upheld", moderator="Ana", reason="Wrong place"), 2, (0, 0))
    board.retract(retraction(lie, "deleted"), 3)
    assert listed(board, view="decided", search="ana place") == [[]]
    assert listed(board, view="decided", search="secret") == []
    assert rates.tables(board.cases("decided"))["Language"] == [rates.Rate("Spanish", 1, 0)]


def test_a_repost_joins_an_upheld_case_and_reopens_an_overturned_one():
    upheld, overturned = alert("u1", "upheld"), alert("o1", "overturned")
    board = board_of(upheld, overturned)
    board.review(review(upheld, "upheld"), 3, (0, 0))
    board.review(review(overturned, "overturned"), 4, (0, 1))
    board.retract(retraction(overturned, "overturned"), 5)
    assert (listed(board), listed(board, view="decided")) == ([], [["o1"], ["u1"]])
    board.add(alert("u2", "upheld"), 6)
    board.add(alert("o2", "overturned"), 7)
    assert (listed(board), listed(board, view="decided")) == ([["o2"]], [["u1", "u2"]])


def test_one_posts_reviews_count_in_the_topics_order_whatever_their_clocks():
    lie = alert("p", "a lie")
    board = board_of(lie)
    board.review(review(lie, "upheld"), 500, (0, 0))
    board.review(review(lie, "undone"), 100, (0, 1))
    assert listed(board) == [["p"]]


def test_alerts_leave_with_the_topics_retention():
    old = alert("old", "a")
    board = board_of(old, alert("new", "b"))
    board.review(review(old, "upheld"), 5, (0, 0))
    board.expire({0: 2})
    assert (listed(board), len(board.cases())) == ([["new"]], 1)


def test_a_case_stays_decided_when_the_alert_that_was_reviewed_has_expired():
    old, board = alert("old", "a lie"), Board()
    board.review(review(old, "upheld", verdict_id=old.id, case_id=old.case_id), 1, (0, 0))
    board.add(alert("repost", "a lie"), 2)
    assert (listed(board), listed(board, view="decided")) == ([], [["repost"]])


def test_a_review_of_an_unknown_alert_decides_nothing():
    lie = alert("p", "a lie")
    board = board_of(lie)
    board.review(review(lie, "overturned", verdict_id="mistyped"), 5, (0, 0))
    assert listed(board) == [["p"]]


def test_the_rate_counts_each_case_once_by_its_latest_decision():
    wire = [alert(f"w{n}", f"{n // 2}", earlier_uses=[use(publisher="Wire")]) for n in range(8)]
    board = board_of(*wire)
    decisions = [(0, "upheld"), (2, "upheld"), (3, "overturned"), (4, "upheld"), (6, "upheld")]
    for offset, (number, decision) in enumerate([*decisions, (6, "undone")]):
        board.review(review(wire[number], decision), 20 + offset, (0, offset))
    assert rates.tables(board.cases("decided"))["Source"] == [rates.Rate("Wire", 2, 1)]


@settings(max_examples=50)
@given(st.data())
def test_a_restart_rebuilds_the_same_board_however_the_topics_interleave(data):
    history, raised = [], []
    for at in range(1, data.draw(st.integers(2, 14))):
        kind = data.draw(st.sampled_from(["add", "add", "retract", "review"])) if raised else "add"
        if kind == "add":
            post, text = data.draw(st.sampled_from("pqr")), data.draw(st.sampled_from("xy"))
            raised.append(alert(post, text, at, round=at))
            history.append((kind, raised[-1], at))
            continue
        about = data.draw(st.sampled_from(raised))
        if kind == "retract":
            cause = data.draw(st.sampled_from(["overturned", "edited", "deleted"]))
            history.append((kind, retraction(about, cause), at))
        else:
            decision = data.draw(st.sampled_from(["upheld", "overturned", "undone"]))
            named = data.draw(st.sampled_from([None, about.id]))
            case = data.draw(st.sampled_from([None, about.case_id]))
            history.append(
                (kind, review(about, decision, verdict_id=named, case_id=case), at, (0, at))
            )

    def outcome(events):
        board = Board()
        for kind, *values in events:
            getattr(board, kind)(*values)
            board.settle()
        return {
            case.id: (case.state, [a.id for a in case.posts], [d.at for d in case.history])
            for case in board.cases()
        }

    # Only the events of one topic and one post keep their order.
    lanes = {}
    for event in history:
        lanes.setdefault((event[0], event[1].post_id), []).append(event)
    turns = data.draw(st.permutations([(event[0], event[1].post_id) for event in history]))
    assert outcome([lanes[turn].pop(0) for turn in turns]) == outcome(history)
