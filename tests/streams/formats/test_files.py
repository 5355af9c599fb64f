import json

import pytest

from cutline_models.errors import BadInput, SetupError
from cutline_schemas.post import Post
from cutline_streams.formats.datasets import read_labelled
from cutline_streams.formats.files import read_posts
from cutline_streams.formats.inputs import Input, read_post

POSTS = [
    Post(
        id="1",
        text='Café, "Le Dôme";\nParis',
        images=[{"path": "a b.jpg"}],
        created_at="2026-10-29",
    ),
    Post(id="2", text="Floods", images=[{"url": "https://cdn.example/b.jpg"}]),
]
ROWS = [
    ["id", "text", "image", "created_at"],
    ["1", '"Café, ""Le Dôme"";\nParis"', "a b.jpg", "10/29/2026"],
    ["2", "Floods", "https://cdn.example/b.jpg", ""],
]


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [read_post(event.fields(10_000)) for event in read_posts(tmp_path / name)]


@pytest.mark.parametrize(
    "layout", ["{}\n{}\n", "\ufeff{}\r\n{}", "\n{}\n \r\n\n{}\n\n", "\ufeff{}\n\ufeff{}\n"]
)
def test_json_lines_read_the_same_however_they_were_saved(tmp_path, layout):
    assert (
        read(tmp_path, "p.jsonl", layout.format(*(post.model_dump_json() for post in POSTS)))
        == POSTS
    )


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("top", ["", "\ufeff", "Posts to check\r\n\r\n"])
def test_a_spreadsheet_reads_the_same_however_it_was_saved(tmp_path, separator, top):
    lines = [separator.join([*row, ""]) for row in [*ROWS, [""] * 4]]
    assert read(tmp_path, "P.CSV", top + "\r\n".join(lines)) == POSTS


def test_columns_may_have_the_names_that_people_give_them(tmp_path):
    (post,) = read(
        tmp_path, "p.csv", "Post ID, Caption ,Image URL 1,Image 2,Public\n7,Hi,a.jpg,b.jpg,FALSE"
    )
    assert post == Post(
        id="7", text="Hi", images=[{"path": "a.jpg"}, {"path": "b.jpg"}], public=False
    )


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("p.csv", "a,b\n1,2", "needs a header"),
        ("p.csv", "id,text,image\n1,Café,a.jpg".encode("cp1252"), "save it as CSV UTF-8"),
        ("p.csv", 'id,text,image\n1,"open,a.jpg\n2,b,c.jpg', "line 2: a quote"),
        ("p.csv", "id,text,image\n1,one, two,a.jpg", "more cells"),
        ("p.csv", "id,text,image\n1.85E+18,a,a.jpg", "rounded the id"),
        ("p.jsonl", '{"id": "1"}'.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_file_that_is_ambiguous_gets_a_message_with_the_cause(tmp_path, name, content, said):
    with pytest.raises((SetupError, BadInput), match=said):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (b"{", "invalid_json"),
        (b"\xff\x00\xfe", "invalid_json"),
        (b"[" * 9000, "invalid_json"),
        (b"[]", "invalid_post"),
        (b"{}", "invalid_post"),
        (b" " * 10_001, "post_too_large"),
    ],
    ids=range(6),
)
def test_a_bad_event_names_its_cause(value, cause):
    with pytest.raises(BadInput) as raised:
        read_post(Input(value).fields(10_000))
    assert raised.value.cause == cause


def labelled(path):
    rows = [(event.fields(10_000), event.folder) for event in read_labelled(path)]
    return [
        (r["text"], folder / r["images"][0]["path"], r["label"], r["group"]) for r, folder in rows
    ]


def test_verite_is_read_in_its_published_layout(tmp_path):
    (tmp_path / "VERITE.csv").write_text(
        ",caption,image_path,label\n0,Truth,images/true_4.jpg,true\n"
        "1,Lie,images/true_4.jpg,miscaptioned\n2,Truth,images/false_4.jpg,out-of-context\n"
    )
    assert labelled(tmp_path) == [
        ("Truth", tmp_path / "images/true_4.jpg", "consistent", "4"),
        ("Lie", tmp_path / "images/true_4.jpg", "out_of_context", "4"),
        ("Truth", tmp_path / "images/false_4.jpg", "out_of_context", "4"),
    ]


def test_newsclippings_is_read_in_its_published_layout(tmp_path):
    origin, split = (
        tmp_path / "visual_news/origin",
        tmp_path / "news_clippings/data/merged_balanced/val.json",
    )
    for folder in (origin, split.parent):
        folder.mkdir(parents=True)
    articles = [{"id": n, "caption": f"Story {n}", "image_path": f"./bbc/{n}.jpg"} for n in (1, 2)]
    (origin / "data.json").write_text(json.dumps(articles))
    pairs = [{"id": 1, "image_id": n, "falsified": n == 2} for n in (1, 2)]
    split.write_text(json.dumps({"annotations": pairs}))
    assert labelled(split) == [
        ("Story 1", origin / "bbc/1.jpg", "consistent", 1),
        ("Story 1", origin / "bbc/2.jpg", "out_of_context", 1),
    ]
