import base64
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from cutline_schemas.post import MAX_TEXT, Image, Post


@pytest.mark.parametrize(
    "written",
    [
        "2026-10-29T18:00:00Z",
        "2026-10-29T20:00:00+02:00",
        "2026-10-29 18:00:00",
        "2026-10-29 18:00:00 UTC",
        1793296800,
        1793296800000,
        "1793296800",
        1793296800.0,
        "Thu Oct 29 18:00:00 +0000 2026",
        "10/29/2026 6:00 PM",
        "29.10.2026 18:00",
        "29 October 2026, 18:00",
        " 2026/10/29 18:00 ",
    ],
)
def test_every_spelling_of_a_time_is_the_same_time(written):
    assert Post(id="p", created_at=written).created_at == datetime(2026, 10, 29, 18, tzinfo=UTC)


@pytest.mark.parametrize("written", ["20260102", "02.01.2026"])
def test_a_form_with_a_fixed_order_is_not_ambiguous(written):
    assert Post(id="p", created_at=written).created_at == datetime(2026, 1, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("01/02/2026", "day-first or month-first"),
        ("October 29", "lacks a day, month or year"),
        ("29 Oct 2026 18:00 CST", "is not a time"),
        ("46324.75", "spreadsheet's day number"),
        ("soon", "is not a time"),
    ],
)
def test_an_ambiguous_time_is_refused_with_its_cause(written, cause):
    with pytest.raises(ValidationError, match=cause):
        Post(id="p", created_at=written)


def test_null_fields_count_as_missing():
    nulls = dict.fromkeys(["text", "images", "created_at", "lang", "author_id", "url", "public"])
    assert Post.model_validate({"id": "p", "unknown": 1, **nulls}) == Post(id="p")


def test_a_numeric_id_keeps_every_digit():
    assert Post(id=1850000000000000001).id == "1850000000000000001"


@pytest.mark.parametrize("identifier", [None, "", True, 1.85e18, ["p"]])
def test_an_unusable_id_is_refused(identifier):
    with pytest.raises(ValidationError):
        Post(id=identifier)


def test_a_lone_surrogate_is_replaced_in_place():
    assert Post(id="p", text="a\ud83db").text == "a\ufffdb"


@given(st.binary(min_size=1, max_size=200))
def test_every_spelling_of_base64_gives_the_same_bytes(data):
    standard = base64.b64encode(data).decode()
    spellings = [
        {"data": standard},
        {"data": base64.urlsafe_b64encode(data).decode().rstrip("=")},
        {"data": base64.encodebytes(data).decode()},
        {"data": f"data:image/png;base64,{standard}"},
        {"url": f"data:image/png;base64,{standard}", "path": None},
    ]
    assert {Image.model_validate(image).data for image in spellings} == {data}


@pytest.mark.parametrize("image", [{}, {"url": "https://a.example/1", "path": "1"}, {"data": "?!"}])
def test_an_image_needs_exactly_one_sound_source(image):
    with pytest.raises(ValidationError):
        Image.model_validate(image)


@pytest.mark.parametrize(
    "fields", [{"text": "a" * (MAX_TEXT + 1)}, {"images": [{"path": "a"}] * 21}]
)
def test_a_post_past_a_limit_is_refused(fields):
    with pytest.raises(ValidationError, match="at most"):
        Post(id="p", **fields)
