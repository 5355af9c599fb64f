"""What the memory keeps and recalls. Each test runs on SQLite and on PostgreSQL."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cutline_models.errors import SetupError, Unavailable
from cutline_models.memory import archive, consulting, erasure
from cutline_models.memory.opening import admit, require_format
from cutline_models.memory.recall import recall
from cutline_models.memory.stats import stats
from tests.support import edits
from tests.support.memory import Memory, Record, seen, sha256


def consulted(memory, record):
    return [use.post_id for use in memory.deliver(record).earlier_uses]


def test_a_photo_is_kept_once_with_its_uses(memory):
    memory.post("a")
    assert consulted(memory, memory.post("other", name="rocket")) == []
    assert consulted(memory, memory.post("b", edit=edits.mirror)) == ["a"]
    assert consulted(memory, memory.post("c", edit=edits.screenshot)) == ["a", "b"]
    assert (memory(stats).photos, memory(stats).posts) == (2, 4)


def test_any_text_comes_back_as_it_went_in_with_its_provenance(memory):
    text = "nul \0 '; DROP TABLE posts; -- %s ? 😱"
    memory.post(text, text, at=-1e9, author=text)
    (use,) = memory.uses()
    assert (use.post_id, use.text, use.seen_at.year) == (text, text, 1938)
    assert (use.provenance.publisher, use.provenance.photo_url) == (text, "https://cdn.example/cat")
    assert use.sketch.jpeg == seen("cat").sketch.jpeg


def test_the_earliest_plain_uses_are_consulted_and_others_return_when_they_go(memory):
    for number in [*range(10, 22), 1]:
        memory.post(f"p{number}", at=number)
    memory.archive("wire", "A cat", at=50)
    earliest = ["p1", *(f"p{n}" for n in range(10, 17))]
    assert memory.earlier() == [*earliest, "wire"]
    for post_id in earliest:
        memory.delete(post_id)
    assert memory.earlier() == [*(f"p{n}" for n in range(17, 22)), "wire"]


def test_many_upheld_reposts_of_one_lie_do_not_push_out_another(memory):
    for number, text in enumerate(["first story", *["second story"] * 40]):
        memory.post(f"p{number}", text)
        memory.review(f"p{number}", "upheld")
    assert [use.text for use in memory.uses()] == ["first story", "second story"]


def test_among_many_captions_the_original_and_the_most_alike_are_consulted(memory, monkeypatch):
    monkeypatch.setattr(consulting, "MOST_WORDINGS", 10)
    monkeypatch.setattr(consulting, "EARLIEST_WORDINGS", 8)
    for number in range(15):
        memory.archive(f"w{number}", f"caption word{number}", at=number)
    found = memory.earlier(text="about word13")
    assert (len(found), found[0], "w13" in found) == (10, "w0", True)


def test_a_later_post_is_no_earlier_use(memory):
    memory.post("late", at=20)
    assert consulted(memory, memory.post("early", at=10)) == []


def test_a_second_judgement_consults_what_the_first_did(memory):
    first, second = memory.post("a"), memory.post("b")
    memory.archive("wire", "A cat")
    assert (consulted(memory, second), consulted(memory, first)) == (["a"], [])


def test_an_edit_replaces_its_post_and_keeps_the_photos_date(memory):
    memory.post("a", "first", at=10)
    assert consulted(memory, memory.post("a", "second", at=20)) == []
    (use,) = memory.uses()
    assert (use.text, use.seen_at.timestamp()) == ("second", 10)


def test_a_post_that_is_not_public_is_checked_and_never_kept(memory):
    memory.post("a")
    assert consulted(memory, memory.post("secret", "lie of a secret kind", public=False)) == ["a"]
    memory.post("secret too", name="rocket", public=False)
    assert memory.earlier() == ["a"]
    assert (memory(stats).photos, memory(stats).posts) == (1, 1)
    assert b"secret" not in memory.stored()


@pytest.mark.parametrize("how", [{}, {"name": None}, {"fails": True}], ids=str)
def test_a_post_that_is_made_private_leaves(memory, how):
    memory.post("a")
    memory.post("a", public=False, **how)
    assert (memory(stats).photos, memory(stats).posts) == (0, 0)
    assert memory(erasure.unused_files) == [sha256("cat")]


def test_erasure_removes_words_and_photo_and_outlasts_a_redelivery(memory):
    first, second = memory.post("a", "a telling caption"), memory.post("b")
    assert memory(erasure.forget, ["a"], []) == 1
    assert memory.deliver(first) is None
    assert consulted(memory, second) == memory(erasure.unused_files) == []
    memory.delete("b")
    assert memory(stats).photos == 0
    assert memory(erasure.unused_files) == [sha256("cat")]
    assert b"telling" not in memory.stored()
    assert seen("cat").sketch.jpeg[-400:] not in memory.stored()


def test_erased_words_leave_the_log_as_soon_as_a_reader_lets_go(tmp_path):
    memory = Memory(str(tmp_path))
    memory.post("a", "a telling caption")
    reader = sqlite3.connect(tmp_path / "memory.sqlite", isolation_level=None)
    reader.execute("BEGIN").execute("SELECT * FROM meta").fetchall()
    memory.delete("a")
    assert not memory.database.is_scrubbed
    reader.execute("COMMIT")
    memory(require_format)
    assert (memory.database.is_scrubbed, b"telling" in memory.stored()) == (True, False)


def test_forgetting_an_author_covers_their_backlog_but_not_their_future(memory):
    memory.post("old", author="u", at=10)
    memory.post("other", author="v", at=11)
    assert memory(erasure.forget, [], ["u"]) == 1
    memory.post("backlog", author="u", at=15)
    memory.post("new", author="u", at=time.time() + 1)
    assert memory.earlier() == ["other", "new"]


def test_an_archives_ids_are_apart_from_the_platforms_and_from_other_sources(memory):
    for source in (None, "feed"):
        memory.archive("1", f"From {source}", source=source)
    assert consulted(memory, memory.post("1")) == ["1", "1"]
    memory.post("1", public=False)
    memory.delete("1")
    assert memory(stats).sources == {"feed": 1, "files": 1}
    assert memory(archive.forget_source, "feed", 10) == 1
    assert [use.text for use in memory.uses()] == ["From None"]
    assert memory.archive("1", "From feed", source="feed") == "added"
    assert memory(erasure.forget, [], [], ["1"]) == 2
    assert (memory.archive("1", "Again"), memory.uses()) == ("erased", [])


def test_posts_expire_and_archives_stay(memory):
    memory.post("a", name="rocket", at=0)
    memory.archive("wire", "A cat")
    assert (memory(erasure.expire, 1), memory(erasure.expire, 1e-12)) == (0, 1)
    assert (memory(stats).photos, memory.earlier()) == (1, ["wire"])


def test_a_reader_sees_what_another_writes_and_writes_nothing(memory, location):
    reader = Memory(location, read_only=True)
    assert reader(recall, Record("x", stamp=reader.stamp()).sighting()).uses == []
    memory.post("a")
    assert reader.earlier() == memory.earlier() == ["a"]
    memory.delete("a")
    assert reader.earlier() == []


def test_a_transaction_that_fails_leaves_nothing(memory):
    with pytest.raises(ZeroDivisionError), memory.database.transaction():
        recall(memory.database, Record("a").sighting())
        recall(memory.database, Record("b").sighting())
        raise ZeroDivisionError
    memory.post("c", name="rocket")
    assert (memory.earlier(), memory.earlier("rocket")) == ([], ["c"])


def test_workers_that_start_and_write_together_lose_nothing(location):
    def work(worker):
        own = Memory(location)
        for number in range(10):
            while True:
                try:
                    own.post(f"p{(number + 5 * worker) % 20}")
                    break
                except Unavailable:
                    continue
        return own

    with ThreadPoolExecutor() as pool:
        memory, *_ = pool.map(work, range(4))
    assert memory(stats).posts == 20


def test_a_later_format_is_refused_with_the_way_forward(memory):
    memory(lambda database: database.run("UPDATE meta SET format_version = 99"))
    for check in (require_format, lambda database: admit(database, True)):
        with pytest.raises(SetupError, match="Upgrade Cutline"):
            memory(check)


def test_nothing_rests_on_a_session_that_a_pooler_would_reset(postgres):
    memory = Memory(postgres.database())
    for number in range(7):  # The driver would prepare a statement after its fifth use.
        memory.post(f"p{number}")
    assert memory(lambda database: database.run("SELECT 1 FROM pg_prepared_statements")) == []
    memory(lambda database: database.run("RESET ALL"))
    assert memory(lambda database: database.run("SHOW hnsw.ef_search")) == [("400",)]
