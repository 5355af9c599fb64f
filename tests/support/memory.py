"""A photo memory that is driven as a worker drives it, with no Kafka and a three-line judge.

A caption's first word is its story. "lie" is accused by the pixels, and "other" by any archive.
"""

import hashlib
import random
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import numpy as np

from cutline_models.copies.messages import Seen
from cutline_models.copies.sketch import sketches
from cutline_models.memory import alerts, archive, erasure, pending, reviews
from cutline_models.memory.history import GONE, Stamp
from cutline_models.memory.opening import admit, connect
from cutline_models.memory.recall import Sighting, enter, recall
from cutline_models.memory.uses import digest
from cutline_schemas.post import Post
from cutline_schemas.review import Review
from cutline_schemas.verdict import EarlierUse, JudgedPost, Photo, Pipeline, Verdict
from tests.support.photos import photo

LOG = "posts/id/0"
PIPELINE = Pipeline(
    fingerprint="f", version="", parser="", backbone="", answerer="", ranker="", threshold=0.5
)


@cache
def seen(name, edit=None):
    image = edit(photo(name), random.Random(0)) if edit else photo(name)
    vector = np.random.default_rng(list(name.encode())).normal(size=256)
    return Seen(sketches(image)[0], (vector / np.linalg.norm(vector)).astype(np.float16))


def sha256(name, edit=None):
    return hashlib.sha256(seen(name, edit).sketch.jpeg).hexdigest()


@dataclass
class Record:
    """A post as it lies on the topic."""

    id: str
    text: str = ""
    name: str | None = "cat"
    public: bool = True
    author: str | None = None
    edit: object = None
    stamp: Stamp = Stamp()  # noqa: RUF009

    @property
    def post(self):
        images = [{"url": f"https://cdn.example/{self.name}"}] if self.name else []
        fields = {"public": self.public, "author_id": self.author, "images": images}
        return Post(id=self.id, text=self.text or f"honest caption of {self.id}", **fields)

    def sighting(self, round_=0):
        post = self.post
        photos = [Photo(url=i.url, sha256=sha256(self.name, self.edit)) for i in post.images]
        found = {0: seen(self.name, self.edit)} if self.name else {}
        return Sighting(self.id, JudgedPost.of(post, photos), found, self.stamp, round_)


class Memory:
    def __init__(self, location, **options):
        self.location = location
        self.database = connect(location, **options)
        self.records, self.verdicts, self.alerts, self.retractions = {}, [], [], []
        self._offset = random.Random(id(self)).randrange(10**12)
        self(admit, True)

    def __call__(self, work, *values):
        with self.database.transaction():
            return work(self.database, *values)

    def stamp(self, at=..., log=LOG):
        self._offset += 1
        return Stamp(log, self._offset, time.time() if at is ... else at)

    def post(self, post_id, *details, at=..., log=LOG, fails=False, **options):
        record = Record(post_id, *details, **options, stamp=self.stamp(at, log))
        self.records[record.stamp.position] = record
        self.deliver(record, fails=fails)
        return record

    def redrive(self, record):
        return self.deliver(replace(record, stamp=replace(record.stamp, redriven=True)))

    def deliver(self, record, round_=0, fails=False):
        """Gives the verdict, if the post was judged."""
        entered = self(enter, record.post, record.stamp)
        self.tell(entered.retractions)
        outdated = entered.fate == "replaced" and (round_ or record.stamp.redriven)
        if entered.fate in GONE or outdated or fails:
            return None
        sighting = record.sighting(round_)
        found = self(recall, sighting)
        verdict = judge(record, sighting, found)
        settled = alerts.Settled("alert")
        if found.version:
            settled = self(alerts.settle, verdict, found.version, record.stamp.at)
        self.verdicts += [verdict] * (settled.publish != "nothing")
        self.alerts += [verdict] * (settled.publish == "alert" and bool(verdict.basis))
        self.tell(settled.retractions)
        return verdict

    def tell(self, retractions):
        self.retractions += retractions
        self(alerts.told, retractions)

    def delete(self, post_id, stamp=None):
        self.tell(self(erasure.delete_post, post_id, stamp or self.stamp()).retractions)

    def review(self, post_id, decision, stamp=None, **fields):
        given = Review(post_id=post_id, decision=decision, **fields)
        self.tell(self(reviews.review, given, stamp or self.stamp(log="reviews/id/0")).retractions)

    def archive(self, entry_id, text, name="cat", origin="archive", at=None, source=None):
        entry = archive.Entry(source, entry_id, text, origin, at, revision=digest(text, name))
        return self(archive.put, entry, [sha256(name)], {0: seen(name)})

    def judge_again(self):
        while self(pending.queue_posts, 2**62, 7):
            pass
        while due := self(pending.due, "posts", [0, 1], 100):
            for each in due:
                self.deliver(self.records[each.position], each.round)
                self(pending.finish, each)

    def uses(self, name="cat", text="", edit=None):
        """What a new post with this photo would be compared with."""
        return self(recall, Record("probe", text, name, edit=edit).sighting(), False).uses

    def earlier(self, *details, **options):
        return [use.post_id for use in self.uses(*details, **options)]

    @property
    def standing(self):
        """The alerts that a consumer holds."""
        retracted = {each.verdict_id for each in self.retractions}
        return list({a.id: a for a in self.alerts if a.id not in retracted}.values())

    @property
    def accused(self):
        return sorted({alert.post_id for alert in self.standing})

    def stored(self):
        """Every byte of the store's files, or of the server's live rows."""
        if "://" not in self.location:
            return b"".join(file.read_bytes() for file in Path(self.location).iterdir())
        query = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        with self.database.transaction():
            tables = [name for (name,) in self.database.run(query)]
            return repr([self.database.run(f"SELECT * FROM {name}") for name in tables]).encode()


def judge(record, sighting, found):
    story = sighting.post.text.split()[0]
    reviewed = {use.standing for use in found.uses if use.text.split()[0] == story}
    archived = story == "other" and any(use.standing == "archive" for use in found.uses)
    accuses = "overturned" not in reviewed and (story == "lie" or "upheld" in reviewed or archived)
    return Verdict(
        id=digest(record.id, sighting.post.model_dump(), found.number, found.round),
        post_id=record.id,
        case_id=digest(record.name, story),
        decided_at=datetime.now(UTC),
        post=sighting.post,
        verdict="out_of_context" if accuses else "consistent",
        basis="archive" if accuses else None,
        explanation="",
        evidence=[],
        earlier_uses=[
            EarlierUse(
                post_id=use.post_id,
                text=use.text if use.quotable else "",
                created_at=use.seen_at,
                trusted=use.standing != "post",
                conflict=False,
                standing=use.standing,
                image=use.image,
            )
            for use in found.uses
        ],
        pipeline=PIPELINE,
        round=found.round,
        **dict.fromkeys(["reason", "score", "bias", "parser"]),
    )
