import numpy as np
import pytest
import torch
from PIL import Image
from transformers import AutoTokenizer, SiglipModel

from cutline_models import probes
from cutline_models.encode import Encoder
from cutline_models.errors import SetupError
from cutline_models.pixels.regions import REGIONS
from cutline_models.pixels.siglip import Siglip
from cutline_models.runtime.cache import DiskCache, RecentCache, cached
from cutline_models.runtime.checkpoints import SMALL_BACKBONE, digest_of, locate
from cutline_models.runtime.device import Device
from tests.support.photos import photo


def square(image):
    return np.asarray(image.resize((224, 224), Image.Resampling.BILINEAR))


@pytest.fixture(scope="module")
def siglip():
    return Siglip(locate(SMALL_BACKBONE), Device())


@pytest.fixture(scope="module")
def exact():
    return Siglip(locate(SMALL_BACKBONE), Device(dtype="float32"))


@pytest.fixture
def encoder(siglip):
    return Encoder(siglip, None, lambda kind: RecentCache(100))


def test_embeddings_are_those_of_plain_transformers_in_fp32(exact, siglip):
    folder = locate(SMALL_BACKBONE).folder
    texts = ["A Cat on a Sofa", "floods " * 100]
    tokens = AutoTokenizer.from_pretrained(folder)(
        [text.lower() for text in texts],
        padding="max_length",
        max_length=64,
        truncation=True,
        return_tensors="pt",
    )
    pixels = torch.tensor(square(photo("cat"))).permute(2, 0, 1)[None] / 127.5 - 1
    with torch.inference_mode():
        wanted = SiglipModel.from_pretrained(folder)(tokens.input_ids, pixels)
    for ours, least in ((exact, 0.9999), (siglip, 0.997)):
        assert (ours.embed_texts(texts) * wanted.text_embeds.numpy()).sum(1).min() > least
        (regions,) = ours.embed_photos([square(photo("cat"))])
        assert regions[0] @ wanted.image_embeds[0].numpy() > least


def test_a_photos_embedding_does_not_depend_on_its_batch(siglip):
    cat, rocket = square(photo("cat")), square(photo("rocket"))
    assert siglip.embed_photos([rocket, cat])[1] == pytest.approx(
        siglip.embed_photos([cat])[0], abs=5e-3
    )


def test_the_best_region_is_where_the_thing_is(siglip):
    corners = {"cat": (0, 0), "rocket": (1, 0), "coffee": (0, 1), "astronaut": (1, 1)}
    collage = Image.new("RGB", (448, 448))
    for name, (x, y) in corners.items():
        collage.paste(photo(name).resize((224, 224)), (224 * x, 224 * y))
    (regions,) = siglip.embed_photos([square(collage)])
    for text, corner in zip(
        siglip.embed_texts([f"a photo of {name}" for name in corners]),
        corners.values(),
        strict=True,
    ):
        left, top, right, bottom = REGIONS[1 + (regions[1:].astype(float) @ text).argmax()]
        assert (int(left + right), int(top + bottom)) == corner


def test_a_repeated_photo_or_text_goes_through_its_tower_once(encoder, siglip, monkeypatch):
    sizes = []
    for name in ("embed_photos", "embed_texts"):
        tower = getattr(siglip, name)
        monkeypatch.setattr(
            siglip, name, lambda items, tower=tower, **_: sizes.append(len(items)) or tower(items)
        )
    post = probes.prepared({224})
    first, second = encoder([post, post])
    encoder([post])
    assert sizes == [1, 1, 1]
    assert (first.photos == second.photos).all()


def test_a_batch_that_runs_out_of_memory_is_split(encoder, siglip, monkeypatch):
    embed = siglip.embed_photos

    def cramped(squares, grid):
        if len(squares) > 2:
            raise torch.OutOfMemoryError
        return embed(squares)

    monkeypatch.setattr(siglip, "embed_photos", cramped)
    posts = [probes.prepared({224}) for _ in range(5)]
    assert [answers.caption for answers in encoder(posts)] == [post.caption for post in posts]


def test_the_memory_cache_forgets_the_least_recently_used():
    cache = RecentCache(2)
    for key in "abac":
        cached(cache, {key: 1}, np.array)
    assert [key for key in "abc" if cache.get(key) is not None] == ["a", "c"]


def test_the_disk_cache_outlives_its_process(tmp_path):
    cached(DiskCache(tmp_path / "cache"), {"a": [1, 2]}, np.array)
    assert DiskCache(tmp_path / "cache").get("a").tolist() == [1, 2]


def test_a_copy_in_a_folder_is_the_same_model(tmp_path):
    original = locate(SMALL_BACKBONE)
    for file in original.folder.iterdir():
        (tmp_path / file.name).symlink_to(file)
    assert digest_of(locate(str(tmp_path)).label) == digest_of(original.label)


def test_a_missing_gpu_is_named():
    with pytest.raises(SetupError, match="no such GPU"):
        Device("cuda:99")
