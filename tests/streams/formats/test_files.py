import bz2
import gzip
import json
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline_models.errors import BadInput, SetupError
from cutline_schemas.post import Post
from cutline_streams.formats.datasets import read_labelled
from cutline_streams.formats.files import read_posts
from cutline_streams.formats.inputs import Input, read_post
from cutline_streams.formats.json_values import json_values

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


FIELDS = [post.model_dump(mode="json", exclude_defaults=True) for post in POSTS]
TEXTS = {
    "p.jsonl": "".join(json.dumps(each) + "\n" for each in FIELDS),
    "array.json": json.dumps(FIELDS),
    "pretty.json": json.dumps(FIELDS, indent=1),
    "flat.json": json.dumps(FIELDS, indent=0),
    "jq.json": "\n".join(json.dumps(each, indent=2) for each in FIELDS),
    "joined.jsonl": "".join(map(json.dumps, FIELDS)),
    "p.csv": "\n".join(map(",".join, ROWS)),
    "unicode.txt": "\n".join(map("\t".join, ROWS)),
}
SAVINGS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "cr": lambda text: text.replace("\n", "\r"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "fence": lambda text: f"```data\n{text}\n```\n",
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", TEXTS)
def test_a_file_reads_the_same_in_any_layout_and_saving(tmp_path, name, saving):
    assert read(tmp_path, name, SAVINGS[saving](TEXTS[name])) == POSTS


@given(
    st.lists(st.dictionaries(st.text(), st.text() | st.lists(st.just({"a": "}"}), max_size=2))),
    st.sampled_from([None, 0, 2, "\t"]),
)
def test_an_array_is_cut_into_its_objects_whatever_their_text(objects, indent):
    lines = json.dumps(objects, indent=indent).splitlines(keepends=True)
    assert [json.loads(each.value) for each in json_values(lines, None)] == objects


@given(st.integers(1, 44), st.sampled_from(["", "  "]))
def test_a_line_that_is_cut_short_spoils_no_other(length, indent):
    whole = '{"id": "[", "images": [{"url": "a\\"}"}], "n": 1}'
    values = [whole[:length].strip(), whole, whole[:length].strip(), "junk", "[]", whole]
    events = json_values([f"{indent}{value}\n" for value in values], None)
    assert [(each.line, each.value.decode()) for each in events] == list(enumerate(values, 1))


def test_what_is_typed_around_a_value_is_not_part_of_it(tmp_path):
    clean = Post(id="1e5", lang="en", images=[{"url": "http://a/1"}, {"url": "http://a/2"}])
    images = [{"url": " http://a/1"}, {"url": "http://a/2 "}]
    typed = json.dumps({"id": "1e5", "lang": " en ", "public": "true ", "images": images})
    table = 'id,text,imageUrl,lang,createdAt\n="1e5",,http://a/1; http://a/2, en ,N/A'
    assert read(tmp_path, "p.jsonl", typed) == read(tmp_path, "p.csv", table) == [clean]
    assert read(tmp_path, "p.csv", "id,text,image\n102.0,a,") == [Post(id="102", text="a")]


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
        ("p.csv", "id,text,image\n1.85e+18,a,a.jpg", "rounded the id"),
        ("p.csv", "id;text;image\n1,8512345678901234e+18;a;a.jpg", "rounded the id"),
        ("p.csv", "id,text,image\n1851234567890123500.0,a,a.jpg", "rounded the id"),
        ("p.csv", "id,text,image,author id\n1,a,a.jpg,2E+17", "rounded the author_id"),
        ("p.csv", "id,text,text,image\n1,a,b,a.jpg", "2 columns named text"),
        ("p.csv", "id,text,image\nExported on 3 May,,", "only one cell"),
        ("p.csv", "id,text,image\n1;a;a.jpg", "only one cell"),
        ("p.jsonl", '{"id": 1.85e18}', "rounded the id"),
        ("p.json", '{"posts": [{"id": 1}]}', "under 'posts'"),
        ("p.jsonl", '// Exported today\n{"id": 1,}', "no comma before"),
        ("p.json", '[{"id": 1},', "ends before its array"),
        ("p.jsonl", '{"id": "1"}'.encode("utf-16-le"), "save it as UTF-8"),
        ("p.jsonl.gz", gzip.compress(b'{"id": 1}\n' * 99)[:-9], "damaged or cut short"),
        ("p.xlsx", b"PK\3\4\x14\0", "Excel workbook"),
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


def test_a_json_file_of_labelled_posts_is_not_taken_for_newsclippings(tmp_path):
    row = {"text": "A", "images": [{"path": "a.jpg"}], "label": "consistent", "group": 1}
    (tmp_path / "p.json").write_text(json.dumps([row]))
    assert labelled(tmp_path / "p.json") == [("A", tmp_path / "a.jpg", "consistent", 1)]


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
