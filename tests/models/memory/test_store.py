"""The same tests on SQLite and on PostgreSQL."""

import hashlib
import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cutline_models.copies.messages import Seen
from cutline_models.copies.sketch import sketch
from cutline_models.errors import SetupError, Unavailable
from cutline_models.memory import erasure
from cutline_models.memory.opening import admit, connect
from cutline_models.memory.recall import CAPS, Sighting, recall
from cutline_models.memory.stats import stats
from cutline_schemas.verdict import JudgedPost, Photo
from tests.support import edits
from tests.support.photos import photo


@cache
def seen(name, edit=None):
    """All embeddings are alike, so only the pixels can tell the photos apart."""
    image = edit(photo(name), random.Random(0)) if edit else photo(name)
    return Seen(sketch(image), np.full(16, 0.25, np.float16))


def sighting(post_id, name="cat", text="", at=None, edit=None, author=None, **options):
    photos = {0: seen(name, edit)} if name else {}
    images = [
        Photo(sha256=hashlib.sha256(each.sketch.jpeg).hexdigest()) for each in photos.values()
    ]
    post = JudgedPost(text=text or f"caption of {post_id}", author_id=author, images=images)
    return Sighting(post_id, post, options.pop("public", True), at, photos, **options)


class Memory:
    def __init__(self, location, **options):
        self.database = connect(location, **options)
        self(admit, "model@1")

    def __call__(self, work, *values):
        with self.database.transaction():
            return work(self.database, *values)

    def earlier(self, *details, **options):
        return [use.post_id for use in self(recall, sighting(*details, **options)).uses]


@pytest.fixture
def memory(location):
    opened = Memory(location)
    yield opened
    opened.database.close()


def test_a_photo_is_kept_once_with_its_uses(memory):
    assert memory.earlier("a") == memory.earlier("other", "rocket") == []
    assert memory.earlier("b", edit=edits.mirror) == ["a"]
    assert memory.earlier("c", edit=edits.screenshot) == ["a", "b"]
    assert (memory(stats).photos, memory(stats).posts) == (2, 4)


def test_any_text_comes_back_as_it_went_in(memory):
    text = "nul \0 '; DROP TABLE posts; -- %s ? 😱"
    memory.earlier(text, text=text, at=-1e9)
    (use,) = memory(recall, sighting("b")).uses
    assert (use.post_id, use.text, use.seen_at.year) == (text, text, 1938)


def test_the_list_of_uses_keeps_the_earliest_and_the_trusted(memory):
    for number in [*range(10, 30), 1]:
        memory.earlier(f"p{number}", at=number)
    memory.earlier("wire", origin="archive", at=50)
    assert memory.earlier("new", at=40) == ["p1", *(f"p{n}" for n in range(10, 17)), "wire"]
    assert CAPS["post"] == 8


def test_a_later_post_is_no_earlier_use(memory):
    memory.earlier("late", at=20)
    assert memory.earlier("early", at=10) == []


def test_a_second_judgement_consults_what_the_first_did(memory):
    memory.earlier("a")
    memory.earlier("b")
    memory.earlier("wire", origin="archive")
    assert (memory.earlier("b"), memory.earlier("a")) == (["a"], [])


def test_an_edit_replaces_its_post_and_keeps_the_photos_date(memory):
    memory.earlier("a", text="first", at=10)
    assert memory.earlier("a", text="second", at=20) == []
    (use,) = memory(recall, sighting("b", at=30)).uses
    assert (use.text, use.seen_at.timestamp()) == ("second", 10)


def test_a_post_that_is_not_public_is_checked_and_never_kept(memory):
    memory.earlier("a")
    assert memory.earlier("secret", public=False) == ["a"]
    memory.earlier("secret too", "rocket", public=False)
    assert memory.earlier("b") == ["a"]
    assert (memory(stats).photos, memory(stats).posts) == (1, 2)


@pytest.mark.parametrize("name", ["cat", None], ids=["the same", "without its photo"])
def test_a_post_that_is_made_private_leaves(memory, name):
    memory.earlier("a")
    memory.earlier("a", name, public=False)
    assert (memory(stats).photos, memory(stats).posts) == (0, 0)


def test_erasure_removes_words_and_photo_and_outlasts_a_redelivery(memory, location):
    memory.earlier("a", text="a telling caption")
    memory.earlier("b")
    assert memory(erasure.erase, ["a"], [], time.time()) == 1
    memory.earlier("a", text="a telling caption")
    assert memory.earlier("b") == memory(erasure.unused_files) == []
    memory(erasure.erase, ["b"], [], time.time())
    assert memory(stats).photos == 0
    assert memory(erasure.unused_files) == [sighting("a").post.images[0].sha256]
    for file in Path(location).glob("*"):
        assert b"telling" not in file.read_bytes()
        assert seen("cat").sketch.jpeg[-400:] not in file.read_bytes()


def test_forgetting_an_author_covers_their_backlog_but_not_their_future(memory):
    memory.earlier("old", author="u", at=10)
    memory.earlier("other", author="v", at=11)
    assert memory(erasure.erase, [], ["u"], 20) == 1
    memory.earlier("backlog", author="u", at=15)
    memory.earlier("new", author="u", at=25)
    assert memory.earlier("z", at=30) == ["other", "new"]


def test_posts_expire_and_archives_stay(memory):
    memory.earlier("a", "rocket", at=0)
    memory.earlier("wire", origin="archive")
    assert (memory(erasure.expire, 1), memory(erasure.expire, 1e-12)) == (0, 1)
    assert (memory(stats).photos, memory.earlier("b")) == (1, ["wire"])


def test_a_reader_sees_what_another_writes_and_writes_nothing(memory, location):
    reader = Memory(location, read_only=True)
    assert reader.earlier("x") == []
    memory.earlier("a")
    assert (reader.earlier("x"), memory.earlier("b")) == (["a"], ["a"])
    memory(erasure.erase, ["a", "b"], [], 0)
    assert reader.earlier("x") == []


def test_a_transaction_that_fails_leaves_nothing(memory):
    with pytest.raises(ZeroDivisionError), memory.database.transaction():
        recall(memory.database, sighting("a"))
        recall(memory.database, sighting("b"))
        raise ZeroDivisionError
    memory.earlier("c", "rocket")
    assert (memory.earlier("d"), memory.earlier("e", "rocket")) == ([], ["c"])


def test_workers_that_start_and_write_together_lose_nothing(location):
    def work(worker):
        own = Memory(location)
        for number in range(10):
            while True:
                try:
                    own.earlier(f"p{(number + 5 * worker) % 20}")
                    break
                except Unavailable:
                    continue
        return own

    with ThreadPoolExecutor() as pool:
        memory, *_ = pool.map(work, range(4))
    assert memory(stats).posts == 20


def test_another_backbone_or_format_is_refused_with_the_way_forward(memory):
    with pytest.raises(SetupError, match="--backbone model, or give --memory a new place"):
        memory(admit, "other@2")
    memory(lambda database: database.run("UPDATE meta SET format_version = 2"))
    with pytest.raises(SetupError, match="Upgrade Cutline"):
        memory(admit, "model@1")


STEPS = st.tuples(
    st.sampled_from(["post", "post", "private", "erase"]),
    st.sampled_from("abcd"),
    st.sampled_from(["cat", "rocket"]),
)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, max_size=12))
def test_only_the_latest_public_version_of_a_living_post_is_recalled(memory, steps):
    for table in ("posts", "photos", "erased"):
        memory(lambda database, table=table: database.run(f"DELETE FROM {table}"))
    showing, erased = {}, set()
    for at, (action, post_id, name) in enumerate(steps):
        showing.pop(post_id, None)
        if action == "erase":
            memory(erasure.erase, [post_id], [], at)
            erased.add(post_id)
            continue
        found = memory.earlier(post_id, name, f"{at}", at, public=action == "post")
        assert set(found) == {each for each in showing if showing[each] == name}
        if action == "post" and post_id not in erased:
            showing[post_id] = name
