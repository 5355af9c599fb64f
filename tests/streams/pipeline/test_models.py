"""Which stages a post goes through."""

import asyncio
import random
from contextlib import closing

from cutline.settings import load_settings
from cutline_models.claims.claim import Caption, Passage
from cutline_models.detector import Detector
from cutline_models.memory import photo_index
from cutline_models.memory.opening import admit, connect
from cutline_models.messages import Case, Upload
from cutline_models.perceive import Perceiver
from cutline_models.prepare import Preparer
from cutline_schemas.post import Post
from cutline_streams.pipeline.models import ModelPools
from tests.support import edits, stand_in
from tests.support.photos import photo


class Gate:
    def read(self, posts, gated):
        return [Caption(True, (Passage(text, (0, 4)),) * (text == "news")) for text, _ in posts]


def test_a_post_with_nothing_to_check_is_sketched_and_skips_the_backbone():
    file, encoded = edits.jpeg(photo("cat")), []

    def encode(batch):
        encoded.extend(batch)
        return stand_in.Encoder()(batch)

    uploads = [Upload(text, None, [file]) for text in ("chat", "news", "chat")]
    batch = Preparer(Gate(), {8}, 10**8, sketching=True)(uploads)
    results = Perceiver(encode, stand_in.find, None)(batch)
    assert [list(post.photos[0]) for post in batch] == [[], [8], []]
    assert [post.caption.passages[0].text for post in encoded] == ["news"]
    assert [(answers.indexes, len(found)) for answers, found in results] == [([0], 1)] * 3


def test_a_post_with_no_photo_is_judged_with_no_child_process():
    async def judge(never_started):
        answers, _ = await never_started.perceive(Upload("Floods in Valencia", None, []))
        return await never_started.decide(Case(Post(id="1"), [], answers))

    settings = load_settings()
    judging = judge(ModelPools(stand_in.StandIn(settings), settings))
    assert asyncio.run(asyncio.wait_for(judging, 60)).reason == "no_image"


def test_an_import_needs_only_the_finder_and_children_find_its_photos_after_edits(tmp_path):
    settings = load_settings(backbone="none", parser="amrlib", prepare_processes=2)
    chance, hardest = random.Random(0), [edits.phone, edits.watermark, edits.overlay]
    known = {name: photo(name) for name in ("cat", "temple", "coffee")}
    known["rocket"] = edits.phone(photo("rocket"), chance)
    posted = [edit(known[name], chance) for edit, name in zip(hardest, known, strict=False)]

    async def found(models, database):
        async def see(images):
            _, seen = await models.perceive(Upload("", None, list(map(edits.jpeg, images))))
            return list(seen.values())

        await models.start()
        with database.transaction():
            admit(database, create=True)
            for name, seen in zip(known, await see(known.values()), strict=True):
                photo_index.add(database, seen, name)
        await models.start_search(str(tmp_path))
        photos = await see([*posted, photo("rocket"), photo("astronaut")])
        assert [any(seen.search.examined.values()) for seen in photos] == [True] * 4 + [False]
        return [[copy.name for copy in photo_index.find(database, seen)] for seen in photos]

    models = ModelPools(Detector(settings, judging=False), settings)
    with closing(models), closing(connect(str(tmp_path))) as database:
        assert asyncio.run(found(models, database)) == [*([name] for name in known), []]
