"""What each format's reader makes of a document. Nothing here is fetched."""

import codecs
import gzip
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline.settings import load_settings
from cutline_models.errors import SetupError
from cutline_schemas.dead_letter import DeadLetter
from cutline_streams.sources import records
from cutline_streams.sources.documents import read_document, read_local
from cutline_streams.sources.pages import read_page
from cutline_streams.sources.ratings import read_rating
from cutline_streams.sources.source import EXAMPLE_LIST, Source, read_list
from cutline_streams.sources.stories import Base, NextPage, Story, Unreadable
from tests.support.sources import (
    claim_review,
    data_feed,
    encoded,
    item,
    media_review,
    ninjs,
    page,
    rss,
    scene,
    with_iim,
    xmp,
)

SITE = "https://wire.example"
PHOTO = f"{SITE}/a.jpg"
CAPTION = "A ferry leaves the harbour of Split"
MARCH = datetime(2019, 3, 5, 10, tzinfo=UTC).timestamp()
DEFAULTS = load_settings()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """As if the document had been downloaded."""
    file = tmp_path_factory.mktemp("documents") / "feed"

    def read(document, **options):
        file.write_bytes(document if isinstance(document, bytes) else encoded(document))
        source = Source.of(f"{SITE}/feed", DEFAULTS, **options)
        return list(read_document(file, source, Base(source.address)))

    return read


def items(found):
    return [item for story in found if isinstance(story, Story) for item in story.items]


def said(found):
    return [(each.skip or each.origin, each.text) for each in items(found)]


def test_media_rss_gives_each_photo_its_own_caption(read):
    second = """<link>/story</link><media:group>
    <media:description type="html">&lt;b&gt;Gulls&lt;/b&gt;
    &amp;amp; nets</media:description><media:content url="s.jpg" width="90"/>
    <media:content url="l.jpg" width="900"/></media:group>
    <media:content url="clip.mp4" type="video/mp4"/>"""
    gulls, ferry = items(read(rss(item("1", PHOTO, CAPTION, second))))
    assert (gulls.text, gulls.images[0].url) == ("Gulls & nets", f"{SITE}/l.jpg")
    assert (ferry.text, ferry.images[0].url, ferry.seen_at) == (CAPTION, PHOTO, MARCH)
    assert (ferry.provenance.publisher, ferry.provenance.url) == ("Harbour Wire", f"{SITE}/story")


def test_a_headline_dates_its_photo_and_does_not_describe_it(read):
    feed = rss(item("1", PHOTO, title="Ferry fares rise in Budget 2019"))
    assert said(read(feed)) == [("post", "Ferry fares rise in Budget 2019")]
    assert items(read(feed))[0].summary == ""
    assert said(read(feed, source_kind="photos"))[0][0] == "archive"


def test_a_summary_that_is_dated_as_a_caption_may_stand_in_for_one(read):
    dated = f"{CAPTION} on March 4, 2019"
    (lead,) = items(read(rss(item("1", PHOTO, more=f"<description>{dated}</description>"))))
    assert lead.summary == dated


def test_atom_has_figures_tombstones_and_pages(read):
    story, gone, following = read(
        f"""<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/news/"
        xmlns:at="http://purl.org/atompub/tombstones/1.0"><link rel="next" href="/feed?page=2"/>
        <entry><id>urn:1</id><title>Fares rise</title><updated>2019-03-05T10:00:00Z</updated>
        <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">
        <img src="/pixel.gif" width="1" alt="A pixel that counts the readers"/>
        <figure><img src="a.jpg"/><figcaption>{CAPTION}</figcaption></figure>
        </div></content></entry>
        <at:deleted-entry ref="urn:0" when="2019-03-05T10:00:00Z"/></feed>""".encode()
    )
    assert [(i.text, i.images[0].url) for i in story.items] == [(CAPTION, f"{SITE}/news/a.jpg")]
    assert gone == Story("urn:0", updated=MARCH)
    assert following == NextPage(f"{SITE}/feed?page=2")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_a_sloppy_feed_is_read_in_any_encoding(read, encoding):
    sloppy = item(
        "1", f"{PHOTO}?w=1&h=2", "Fähre&nbsp;& Hafen", "<description>a <br> b</description>"
    )
    ruined = "<item></p></p></p><title>1 < 2</item>"
    text = (
        "\r\n" + rss(item("0", PHOTO, CAPTION), ruined, sloppy, item("2", PHOTO, "Café")).decode()
    )
    found = items(read(text.replace("UTF-8", encoding.removesuffix("-sig")).encode(encoding)))
    found = [each for each in found if each.images]
    assert [each.text for each in found] == [CAPTION, "Fähre & Hafen", "Café"]
    assert found[1].images[0].url == f"{PHOTO}?w=1&h=2"


def test_entities_are_not_expanded(read, tmp_path):
    (tmp_path / "note").write_text("private")
    doctype = (
        f'<!DOCTYPE rss [<!ENTITY a "wide"><!ENTITY b SYSTEM "{(tmp_path / "note").as_uri()}">]>'
    )
    feed = rss(item("1", f"{PHOTO}?&a;", "Say &a; &b;")).replace(
        b"<rss", doctype.encode() + b"<rss"
    )
    (only,) = items(read(feed))
    assert (only.text, only.images[0].url) == ("Say &a; &b;", f"{PHOTO}?&a;")


def test_a_feed_names_no_file_outside_its_own_folder(tmp_path, read):
    addresses = ["a.jpg", "../b.jpg", str(tmp_path.parent / "c.jpg"), "file:///d.jpg"]
    feed = rss(*(item(each, each, CAPTION) for each in addresses))
    (tmp_path / "feed.xml").write_bytes(feed)
    found = items(read_local(Source.of(str(tmp_path), DEFAULTS)))
    assert [image.path for each in found for image in each.images] == [str(tmp_path / "a.jpg")]
    (post,) = items(read([{"id": "1", "text": CAPTION, "images": [{"path": "a.jpg"}]}]))
    assert post.images[0].url == PHOTO


VERSION_1 = {
    "uri": "urn:wire:1",
    "versioncreated": "2019-03-05T10:00:00Z",
    "contentcreated": "2019-03-04T23:30:00-05:00",
    "description_xhtml": f"<p>{CAPTION}</p>",
    "place": [{"name": "Split"}],
    "renditions": {"thumb": {"href": "t.jpg", "width": 90}, "main": {"href": PHOTO, "width": 900}},
}
VERSION_2 = {
    "uri": "urn:wire:story",
    "type": "text",
    "associations": [
        {
            **{name: VERSION_1[name] for name in ("uri", "versioncreated", "contentcreated")},
            "type": "picture",
            "descriptions": [{"role": "writer", "value": "AB"}, {"role": "text", "value": CAPTION}],
            "places": [{"name": "Split"}, {"name": "Europe"}],
            "renditions": [{"href": "c.xml", "contenttype": "text/xml"}, {"href": PHOTO}],
        }
    ],
}
VERSION_3 = ninjs("1", PHOTO, CAPTION, contentCreated="2019-03-04", located="Split")


@pytest.mark.parametrize(
    "document",
    [
        VERSION_1,
        VERSION_2,
        [{**VERSION_3, "type": " Picture"}],
        gzip.compress(encoded({"items": [VERSION_3]}), mtime=0),
        {"data": {"items": [{"meta": {}, "item": VERSION_3}]}},
        codecs.BOM_UTF8 + json.dumps(VERSION_3, indent=2).replace("\n", "\r\n").encode(),
    ],
)
def test_ninjs_of_each_version_gives_the_same(read, document):
    (only,) = items(read(document))
    assert (only.id, only.text, only.images[0].url) == ("urn:wire:1", CAPTION, PHOTO)
    assert (only.seen_at, only.provenance.place, only.provenance.taken) == (
        MARCH,
        "Split",
        "2019-03-04",
    )


def test_embedded_captions_come_from_xmp_before_iim(read):
    iim = {120: "Café in Split".encode("cp1252"), 55: b"20190304", 90: b"Split", 95: b"-"}
    stated = xmp(CAPTION, DateCreated="2018", Country="Croatia", Credit="Harbour Wire")
    (old,), (new,) = (items(read(with_iim(scene(1, packet), iim))) for packet in (b"", stated))
    assert (old.text, old.provenance.place, old.provenance.taken) == (
        "Café in Split",
        "Split",
        "2019-03-04",
    )
    assert (new.text, new.provenance.place, new.provenance.taken) == (
        CAPTION,
        "Split, Croatia",
        "2018",
    )
    assert (new.seen_at, new.provenance.publisher) == (None, "Harbour Wire")
    assert said(read(scene(1))) == [("no_caption", "")]


@pytest.mark.parametrize("whole", [10**9, 0])
def test_only_a_claim_rated_false_is_a_known_lie(read, monkeypatch, whole):
    monkeypatch.setattr(records, "READ_WHOLE", whole)
    ratings = ["Faux", "Vrai", "Half true", "It was never said"]
    feed = data_feed(None, *(claim_review(f"{SITE}/{each}", each, each) for each in ratings))
    kinds = ["upheld", "not_a_lie", "unclear_rating", "unclear_rating"]
    found = read(feed)
    assert (said(found), len(found)) == (list(zip(kinds, ratings, strict=True)), 4)


@pytest.mark.parametrize(
    ("words", "scale", "rating"),
    [
        ("Verdict: FALSE. It dates from 2015.", (), "false"),
        ("False and misleading photo", (), "false"),
        ("ENGANOSO", (2, 1, 5), "false"),
        ("錯誤訊息", (), "false"),
        ("Hardly fake", (), "unclear"),
        ("Fake?", (), "unclear"),
        ("Satire", (1, 1, 5), "unclear"),
        ("False", (5, 1, 5), "unclear"),
        ("Three red herrings", (-1, -1, -1), "unclear"),
        ("Three red herrings", (3, 3, 0), "false"),
        ("No es falso", (1, 1, 5), "true"),
    ],
)
def test_ratings(words, scale, rating):
    assert read_rating(words, *scale) == rating


def test_a_media_review_gives_the_true_context_of_a_real_photo_only(read):
    claim = claim_review(None, "Refugees flee Athens")
    real = media_review(f"{SITE}/1", PHOTO, CAPTION, associatedClaimReview=claim)
    assert said(read(real)) == [("archive", CAPTION), ("upheld", "Refugees flee Athens")]
    assert {each.images[0].url for each in items(read(real))} == {PHOTO}
    doctored = media_review(f"{SITE}/2", PHOTO, CAPTION, ["https://schema.org/TransformedContent"])
    assert said(read(doctored)) == [("no_caption", "")]


def test_reviews_are_found_in_a_page_as_json_ld_or_microdata(read):
    broken = b'<script type="application/ld+json">{"oops</script>'
    graph = page(PHOTO, {"@graph": [claim_review("/check", "A lie")]}).replace(
        b"<head>", b"<head>" + broken
    )
    microdata = """<div itemscope itemtype="http://schema.org/ClaimReview">
    <p itemprop="claimReviewed">A lie</p><p itemprop="reviewRating" itemscope
    itemtype="http://schema.org/Rating"><b itemprop="alternateName">Wrong</b></p></div>"""
    assert said(read(graph)) == said(read(page(body=microdata))) == [("upheld", "A lie")]
    with pytest.raises(SetupError, match="neither an RSS or Atom feed, nor a page with"):
        read(page(PHOTO))


def test_a_page_gives_its_own_figures_and_no_teaser():
    figure = "<figure><img src='{}.jpg'><figcaption>{}</figcaption></figure>"
    teaser = figure.format("b", "Read this other story too")
    body = f"<article>{figure.format('a', CAPTION)}<a href='/b'>{teaser}</a></article>"
    ((images, caption),) = read_page(page(body=body).decode(), Base(SITE)).captioned
    assert (images[0].url, caption) == (PHOTO, CAPTION)


def test_a_mapping_reads_any_json_and_never_guesses_a_label(read):
    paths = {"id": "n", "text": "says", "images": "src", "label": "verdict", "place": "at.city"}
    rows = [
        {
            "n": 1,
            "says": "A lie",
            "src": "a.jpg",
            "verdict": "Out of context",
            "at": {"city": "Split"},
        },
        {"n": 2, "says": "Unrated", "src": "a.jpg"},
        {"n": 3, "says": CAPTION, "src": [PHOTO], "verdict": "consistent"},
    ]
    lie, letter, own, following = read({"tags": [], "hits": rows, "next": "?p=2"}, field_map=paths)
    assert said([lie, own]) == [("upheld", "A lie"), ("archive", CAPTION)]
    assert (lie.items[0].images[0].url, lie.items[0].provenance.place) == (PHOTO, "Split")
    assert "label" in letter.message
    assert following == NextPage(f"{SITE}/feed?p=2")


def test_one_bad_item_stops_no_other(read):
    lines = [encoded(VERSION_3), b"{broken", encoded({**VERSION_3, "uri": 7}), encoded(VERSION_1)]
    assert list(map(type, read(b"\n".join(lines)))) == [Story, DeadLetter, Unreadable, Story]
    assert read({"items": []}) == read([]) == read(rss()) == read(data_feed()) == []
    assert "cut off" in read(encoded({"items": [VERSION_3]})[:-9])[0].why


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | st.sampled_from([PHOTO, "http://[", "2019"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["name", "url", "href", "value", "@type", "logo"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=150)
@given(st.data())
def test_no_value_in_a_field_makes_a_reader_raise(read, data):
    reviews = [claim_review(SITE, "A lie", image=PHOTO), media_review(SITE, PHOTO, CAPTION)]
    record = data.draw(st.sampled_from([VERSION_1, VERSION_2, VERSION_3, *reviews]))
    record = {**record, data.draw(st.sampled_from(list(record))): data.draw(JSON)}
    assert CAPTION in [each.text for each in items(read([record, VERSION_3]))]
    assert read_page(page(PHOTO, record).decode(), Base(SITE)).captioned == []


def test_a_list_is_read_as_people_save_it(tmp_path, monkeypatch):
    monkeypatch.setenv("WIRE_KEY", "s3cret")
    text = f"""#Feeds\r\n\r\n  {SITE}/a#b  # ours\r\n
    {SITE}/b?apikey=1 every=60 kind=photos header='X-Key: ${{WIRE_KEY}}'\r\n{SITE}/a#b"""
    (tmp_path / "list").write_text(text, "utf-8-sig")
    first, second = read_list(tmp_path / "list", DEFAULTS)
    assert (first.name, second.name, second.poll_minutes) == (f"{SITE}/a#b", f"{SITE}/b", 60)
    assert second.headers_for(PHOTO) == {"X-Key": "s3cret"}
    assert second.headers_for("https://other.example/a.jpg") == {}
    assert {each.source_kind for each in read_list(EXAMPLE_LIST, DEFAULTS)} > {"news", "open"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("wire.example/feed", "neither an http or https URL"),
        (f"{SITE} evry=5", "options as NAME=VALUE"),
        (f"{SITE} kind=blog", "kind: Input should be"),
        (f"{SITE} header=s3cret", "header: write it as NAME: VALUE$"),
        (f"{SITE}?k=${{NO_SUCH_KEY}}", "NO_SUCH_KEY is not set"),
    ],
)
def test_a_bad_line_of_a_list_is_named(tmp_path, line, cause):
    (tmp_path / "list").write_text(f"# Feeds\n{line}\n")
    with pytest.raises(SetupError, match=f"line 2: .*{cause}"):
        read_list(tmp_path / "list", DEFAULTS)
