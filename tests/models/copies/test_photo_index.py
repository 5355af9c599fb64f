import random
from contextlib import closing
from dataclasses import replace

import pytest

from cutline_models.copies.messages import Seen
from cutline_models.copies.sketch import sketch
from cutline_models.memory import photo_index
from cutline_models.memory.opening import admit, connect
from tests.support import edits
from tests.support.photos import photo
from tests.support.stand_in import StandIn, find


def seen(image):
    made = sketch(image)
    return Seen(made, *find([made.jpeg]), StandIn.finder_label)


@pytest.fixture
def database(location):
    with closing(connect(location)) as opened, opened.transaction():
        admit(opened, create=True)
        yield opened


def test_after_a_search_only_what_changed_since_is_looked_at(database, monkeypatch):
    monkeypatch.setattr(photo_index, "IN_FLIGHT", 0)
    cat, chance = photo("cat"), random.Random(0)
    erased, _, _ = (
        photo_index.add(database, seen(image), name)
        for name, image in [("erased", cat), ("kept", cat), ("other", photo("rocket"))]
    )
    query = seen(edits.resize(cat, chance))
    query = replace(query, search=photo_index.search(database, [query])[0])
    photo_index.add(database, seen(edits.overlay(cat, chance)), "later")
    photo_index.drop_unused(database, [erased.photo])
    verified, verify = [], photo_index._verify
    monkeypatch.setattr(
        photo_index, "_verify", lambda *pair: verified.append(pair) or verify(*pair)
    )
    copies = photo_index.find(database, query)
    assert [(copy.name, copy.same) for copy in copies] == [("kept", True), ("later", False)]
    assert len(verified) == 1


def test_another_finders_embeddings_are_never_compared(database):
    cat = seen(photo("cat"))
    photo_index.add(database, replace(cat, finder="other@2"), "cat")
    assert not photo_index.find(database, cat)
    assert photo_index.other_finders(database, cat.finder) == ["2"]
