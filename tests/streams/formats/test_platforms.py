import asyncio
import base64
import json

import pytest

from cutline_models.errors import BadInput, SetupError
from cutline_schemas.post import Post
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.platforms import AccountDeletion, Deletion, own_event, record_key
from cutline_streams.formats.posts import PostFormat
from cutline_streams.formats.settings import FormatSettings
from tests.support.cluster import post

DID = "did:plc:abc"
BLOB = {"image": {"$type": "blob", "ref": {"$link": "bafk1"}, "mimeType": "image/jpeg"}, "alt": ""}
IMAGES = {"$type": "app.bsky.embed.images", "images": [BLOB]}
GALLERY = {"$type": "app.bsky.embed.gallery", "items": [BLOB]}
QUOTE = {"$type": "app.bsky.embed.recordWithMedia", "record": {}, "media": IMAGES}
STATUS = {
    "id": "11",
    "created_at": "2026-10-29T18:00:00.000Z",
    "visibility": "public",
    "language": "en",
    "url": "https://social.example/@ana/11",
    "content": '<p>Floods &amp; mud in <a href="/t">#<span>Valencia</span></a>'
    " :sad:<br>Now</p><p>More</p>",
    "emojis": [{"shortcode": "sad"}],
    "account": {"id": "7"},
    "reblog": None,
    "media_attachments": [
        {"type": "image", "url": "https://files.example/a.jpg"},
        {"type": "video", "url": "https://files.example/b.mp4"},
        {
            "type": "image",
            "url": None,
            "remote_url": None,
            "preview_url": "https://files.example/c.jpg",
        },
    ],
}


def read(event, input_format, **settings):
    formats = PostFormat(FormatSettings(input_format=input_format, **settings))
    return asyncio.run(formats.read(Input(json.dumps(event).encode())))


def jetstream(version, operation="create", collection="app.bsky.feed.post", embed=IMAGES, **more):
    commit = {"rev": "r", "operation": operation, "collection": collection, "rkey": "3k"}
    if operation != "delete":
        record = {
            "text": "Floods",
            "createdAt": "2026-10-29T18:00:00Z",
            "langs": ["en"],
            "embed": embed,
            **more,
        }
        commit |= {"cid": "bafy", "record": record}
    if version == 1:
        return {"did": DID, "time_us": 1, "kind": "commit", "commit": commit}
    kind = "network.bsky.jetstream.subscribeEvents#commit"
    return {"$type": "message", "payload": {"$type": kind, "seq": 1, "did": DID, **commit}}


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("embed", [IMAGES, GALLERY, QUOTE], ids=["images", "gallery", "quote"])
def test_a_jetstream_post_is_read(version, embed):
    assert read(jetstream(version, embed=embed), "jetstream") == Post(
        id=f"at://{DID}/app.bsky.feed.post/3k",
        text="Floods",
        images=[{"url": f"https://cdn.bsky.app/img/feed_fullsize/plain/{DID}/bafk1@jpeg"}],
        created_at="2026-10-29T18:00:00Z",
        lang="en",
        author_id=DID,
        url=f"https://bsky.app/profile/{DID}/post/3k",
        revision="bafy",
    )


def test_blueskys_alt_texts_and_link_cards_are_read():
    described = {**IMAGES, "images": [{**BLOB, "alt": "A street" + "!" * 70_000}]}
    assert read(jetstream(1, embed=described), "jetstream").images[0].alt.startswith("A street")
    external = {"uri": "https://news.example/a", "title": "Storm", "thumb": BLOB["image"]}
    card = {"$type": "app.bsky.embed.external", "external": external}
    for embed in (card, {**QUOTE, "media": card}):
        found = read(jetstream(2, embed=embed), "jetstream")
        assert (found.link_title, found.link_url) == ("Storm", "https://news.example/a")
        assert [image.url.rpartition("/")[2] for image in found.images] == ["bafk1@jpeg"]


@pytest.mark.parametrize(
    ("before", "shown", "after", "text"),
    [
        ("🌊 Fluß ", "news.example/paris-fl...", " now", "🌊 Fluß {} now"),
        ("", "www.news.example/paris…", "", "{}"),
        ("洪水", "News.example", "です", "洪水{} です"),
        ("See ", "floods in Paris. Today", "", "See floods in Paris. Today"),
    ],
)
def test_a_shortened_link_gets_its_address_and_linked_words_stay(before, shown, after, text):
    address, start = "https://www.news.example/paris-floods-2016", len(before.encode())
    facet = {
        "index": {"byteStart": start, "byteEnd": start + len(shown.encode())},
        "features": [{"$type": "app.bsky.richtext.facet#link", "uri": address}],
    }
    event = jetstream(1, text=before + shown + after, facets=[facet, facet])
    assert read(event, "jetstream").text == text.format(address)


def account(version, status):
    body = {"did": DID, "account": {"did": DID, "active": False, "status": status}}
    return {**body, "kind": "account"} if version == 1 else {"payload": body}


@pytest.mark.parametrize(
    ("event", "input_format", "outcome"),
    [
        (jetstream(1, "delete"), "jetstream", Deletion(f"at://{DID}/app.bsky.feed.post/3k")),
        (jetstream(2, "delete"), "jetstream", Deletion(f"at://{DID}/app.bsky.feed.post/3k")),
        (jetstream(2, collection="app.bsky.feed.like"), "jetstream", "ignored"),
        ({"did": DID, "kind": "identity", "identity": {}}, "jetstream", "ignored"),
        ({"payload": {"did": DID, "account": {"active": False}}}, "jetstream", "ignored"),
        (account(1, "deleted"), "jetstream", AccountDeletion(DID)),
        (account(2, "deleted"), "jetstream", AccountDeletion(DID)),
        (account(1, "deactivated"), "jetstream", "ignored"),
        (account(2, "takendown"), "jetstream", "ignored"),
        ({"author_id": 7, "account_deleted": True}, "cutline", AccountDeletion("7")),
        ({"event": "delete", "payload": "11"}, "mastodon", Deletion("11")),
        ({"id": 11, "deleted": True}, "cutline", Deletion("11")),
        ({"event": "notification", "payload": "{}"}, "mastodon", "ignored"),
    ],
)
def test_what_is_not_a_post_is_told_apart(event, input_format, outcome):
    assert read(event, input_format) == outcome
    if outcome != "ignored":
        assert read(json.loads(own_event(outcome)), "jetstream") == outcome
        assert record_key(outcome) in vars(outcome).values()


@pytest.mark.parametrize(
    "event",
    [
        STATUS,
        {"id": "12", "content": "", "reblog": STATUS},
        {"event": "update", "payload": json.dumps(STATUS)},
        {"event": "status.created", "object": STATUS},
    ],
    ids=["status", "boost", "streaming", "webhook"],
)
def test_a_mastodon_status_is_read(event):
    found = read(event, "mastodon")
    assert (found.id, found.author_id, found.public) == ("11", "7", True)
    assert found.text == "Floods & mud in #Valencia \nNow\n\nMore"
    assert [image.url[-5:] for image in found.images] == ["a.jpg", "c.jpg"]


@pytest.mark.parametrize(
    "change", [{"visibility": "unlisted"}, {"visibility": "private"}, {"local_only": True}]
)
def test_a_status_for_a_smaller_audience_is_not_public(change):
    assert not read({**STATUS, **change}, "mastodon").public


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("<p>In <del>Paris <b>today</b></del><s>Rome</s>Valencia</p>", "In Valencia"),
        ('<p class="quote-inline">RE: <a>https://a.example/1</a></p><p>Look</p>', "Look"),
        ('<p>Look<span class="quote-inline">RE: a.example/@b/1</span></p>', "Look"),
        ("<p>Look<br><br>RE: https://a.example/notes/1</p>", "Look"),
        ('<p class="quote-inline">RE: 9/11 in Paris</p>', "RE: 9/11 in Paris"),
        ("<h1>Floods</h1>in Paris", "Floods\n\nin Paris"),
    ],
)
def test_a_status_says_only_what_its_author_states(content, text):
    assert read({**STATUS, "content": content}, "mastodon").text == text


def test_mastodons_other_words_and_unfetched_photos_are_read():
    media = [
        {"type": "unknown", "url": "https://x.example/missing.png", "remote_url": url}
        for url in ("https://b.example/1.png?s=1", "https://b.example/2", "https://b.example/3.mp4")
    ]
    media[0]["description"] = "A street"
    card = {"url": "https://news.example/a", "title": "Storm", "image": "https://b.example/card"}
    status = {**STATUS, "spoiler_text": "Floods :sad:", "media_attachments": media, "card": card}
    found = read(status, "mastodon")
    assert (found.content_warning, found.link_title) == ("Floods", None)
    assert [(image.url, image.alt) for image in found.images] == [
        ("https://b.example/1.png?s=1", "A street"),
        ("https://b.example/2", None),
    ]
    found = read({**status, "media_attachments": []}, "mastodon")
    assert (found.link_title, found.link_url) == ("Storm", card["url"])
    assert [image.url for image in found.images] == [card["image"]]


def test_a_direct_messages_words_reach_no_topic(cluster, tmp_path):
    direct = {**STATUS, "visibility": "direct", "content": "<p>a lie, in confidence</p>"}
    events = [
        direct,
        {**direct, "id": None},
        {"event": "status.created", "object": direct},
        {"event": "update", "payload": json.dumps(direct)},
        {"event": "conversation", "payload": json.dumps({"last_status": direct})},
        {"event": "status.created", "object": {**direct, "padding": "x" * 3000}},
    ]
    lines = [json.dumps(event) for event in events]
    lines += [lines[2][:-9], json.dumps(events[2], sort_keys=True).partition('"created_at')[0]]
    (tmp_path / "events.jsonl").write_text("\n".join(lines))
    cluster.environment |= {"CUTLINE_INPUT_FORMAT": "mastodon", "CUTLINE_MAX_POST_BYTES": "3000"}
    cluster.worker()
    assert cluster.run("send", tmp_path / "events.jsonl").returncode == 1
    assert cluster.count("posts") == 0
    cluster.produce([line.encode() for line in lines])  # As a server's webhook would
    cluster.caught_up()
    letters = cluster.read("dead_letters")
    assert (cluster.count("verdicts"), len(letters)) == (0, 6)
    for letter in letters:
        assert "confidence" not in f"{letter}{base64.b64decode(letter['original'] or '')}"


@pytest.mark.parametrize("input_format", ["jetstream", "mastodon"])
def test_an_event_of_another_format_is_bad_input_and_not_ignored(input_format):
    with pytest.raises(BadInput, match=f"not in the format {input_format}"):
        read(post(1), input_format)


def test_a_mapping_reads_any_json():
    paths = json.dumps(
        {"id": "m.key", "text": "body", "images": "files[?kind=='photo'].src", "deleted": "op=='d'"}
    )
    event = {
        "m": {"key": 5},
        "body": "Hi",
        "files": [{"kind": "photo", "src": "https://a.example/1"}, {"src": "x"}],
    }
    assert read(event, "mapping", field_map=paths) == Post(
        id="5", text="Hi", images=[{"url": "https://a.example/1"}]
    )
    assert read({**event, "op": "d"}, "mapping", field_map=paths) == Deletion(
        read(event, "mapping", field_map=paths).id
    )


def test_a_mapping_sets_every_field_and_can_leave_events_out():
    texts = {
        name: name.upper() for name in ("content_warning", "link_title", "link_url", "revision")
    }
    paths = {
        **{name: name for name in [*texts, "id", "text", "author_id", "deleted"]},
        "images": "files[].{url: src, alt: about}",
        "public": "audience == 'all'",
        "ignored": "audience == 'one'",
        "account_deleted": "op == 'leave'",
    }
    image = {"src": "https://a.example/1", "about": "A street"}
    event = {"id": 1, "author_id": 7, "files": [image], "deleted": "false", **texts}

    def mapped(**more):
        return read({**event, **more}, "mapping", field_map=paths)

    images = [{"url": "https://a.example/1", "alt": "A street"}]
    assert mapped() == Post(id="1", author_id="7", images=images, public=False, **texts)
    assert mapped(audience="all").public
    assert (mapped(audience="one"), mapped(op="leave")) == ("ignored", AccountDeletion("7"))


@pytest.mark.parametrize(
    "paths", [{}, {"id": "a", "caption": "b"}, {"id": "[", "text": "a", "images": "b"}]
)
def test_a_wrong_mapping_is_refused_at_the_start(paths):
    with pytest.raises(SetupError, match="--field-map"):
        read({}, "mapping", field_map=paths)


def test_a_platforms_stream_goes_through_send_the_worker_and_replay(cluster, tmp_path):
    events = [
        jetstream(2, embed=None),
        jetstream(1, collection="app.bsky.feed.like"),
        jetstream(2, "delete"),
    ]
    (tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    cluster.environment["CUTLINE_INPUT_FORMAT"] = "jetstream"
    cluster.worker()
    assert cluster.run("send", tmp_path / "events.jsonl").returncode == 0
    cluster.caught_up()
    assert [cluster.count(name) for name in ("posts", "verdicts", "dead_letters")] == [3, 1, 0]
    assert json.loads(cluster.run("replay").stdout)["status"] == "erased"
