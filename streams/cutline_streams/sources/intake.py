"""Brings the memory up to date with one story, at no cost if nothing in it has changed."""

import asyncio
import time
from dataclasses import dataclass, field, replace

from cutline_models.errors import BadInput, SetupError, Unavailable
from cutline_models.memory import archive, feeds
from cutline_models.memory.archive import Entry
from cutline_models.memory.feeds import Addition, Record
from cutline_models.memory.uses import digest
from cutline_schemas.post import Image
from cutline_streams.pipeline.runner import Runner
from cutline_streams.pipeline.store import Store
from cutline_streams.sources.articles import with_page
from cutline_streams.sources.crawler import Crawler
from cutline_streams.sources.embedded import read_embedded
from cutline_streams.sources.names import host_of
from cutline_streams.sources.pages import Page
from cutline_streams.sources.photos import PhotoFinder, Photos
from cutline_streams.sources.source import Source
from cutline_streams.sources.stories import Item, Story

FIRST_RETRY = 600
"""Seconds until a followed source's failed story is tried again. The wait then doubles."""


@dataclass
class Result:
    outcomes: list[str] = field(default_factory=list)
    """One for each item."""
    failure: BadInput | Unavailable | None = None
    retry_at: float | None = None


def writable(runner: Runner) -> Store:
    if not runner.memory.writable:
        raise SetupError("An archive needs the photo memory, which --no-memory turns off")
    return runner.memory.writable


class Intake:
    """For one pass over one source. A `patient` one leaves failed stories until they are due."""

    def __init__(self, runner: Runner, crawler: Crawler, source: Source, patient: bool) -> None:
        self._store = writable(runner)
        self._crawler = crawler
        self._source = source
        self._name = source.name
        self._patient = patient
        self.photos = PhotoFinder(runner, crawler, source)

    def key(self, name: str, is_post: bool = False) -> str:
        """Files share their ids, so that a correction may come in another file."""
        if self._source.is_remote or self._source.source_name:
            return digest(self._name, name)
        return digest(None, is_post, name)

    async def take(self, story: Story) -> Result:
        story = self._screened(story)
        key = self.key(story.key, bool(story.post))
        revision = digest(story.revision(), self._source.source_kind)
        old = await self._store.run(feeds.record, key)
        if old and (result := self._unchanged(story, revision, old)):
            return result
        if story.items and not (old or story.post) and all(item.skip for item in story.items):
            return Result([str(item.skip) for item in story.items])
        is_own = story.post and not (self._source.is_remote or self._source.source_name)
        new = Record(None if is_own else self._name, revision, story.updated)
        new, additions, failure = await self._gathered(story, new, old)
        if new.failing_since:
            since = old.failing_since if old and old.revision == revision else None
            waited = new.failing_since - (since or new.failing_since)
            retry_at = new.failing_since + max(waited, FIRST_RETRY)
            new = replace(new, failing_since=since or new.failing_since, retry_at=retry_at)
        parts = {
            item.id: self.key(item.id)
            for item in story.items
            if story.kind == "wire" and item.id != story.key
        }
        new = replace(new, is_withdrawn=not story.items)
        outcomes = await self._store.run(feeds.settle, key, new, additions, parts)
        if story.post and not old and not (new.entries or failure):
            # The release kept no record of its archives' posts.
            is_gone = await self._store.run(archive.withdraw, new.source, story.key)
            outcomes += ["withdrawn"] * is_gone
        return Result(outcomes or ["known"], failure, new.retry_at)

    def _screened(self, story: Story) -> Story:
        if story.kind == "review" and not self._source.accepts(story.page):
            return story.with_items(
                replace(item, skip="unlisted_publisher") for item in story.items
            )
        if self._source.only_reviews and story.kind != "review" and not story.page:
            return story.with_items(replace(item, skip="no_review") for item in story.items)
        return story

    def _unchanged(self, story: Story, revision: str, old: Record) -> Result | None:
        if old.updated and story.updated and story.updated < old.updated:
            return Result(["known"])
        if old.is_withdrawn and story.updated and story.updated == old.updated:
            return Result(["known"])
        if old.revision != revision or (story.post and old.entries):
            return None
        if old.retry_at and not (self._patient and time.time() < old.retry_at):
            return None
        outcomes = ["known" if each == "added" else each for each in old.outcomes]
        return Result(outcomes or ["known"], retry_at=old.retry_at)

    async def _gathered(
        self, story: Story, new: Record, old: Record | None
    ) -> tuple[Record, list[Addition], BadInput | Unavailable | None]:
        """Fetch what the story needs. What fails keeps its old entry, unless its words changed."""
        stored = old.entries if old and old.source == new.source else {}
        story, page_failure = await self._completed(story)
        if page_failure and self._needs_page(story, stored, page_failure):
            kept = replace(new, entries=stored, outcomes=["unreadable"], failing_since=time.time())
            return kept, [], page_failure
        additions, failure = [], None
        had: dict[Image, Photos] = {}
        for item in story.items:
            words = f"{item.origin} {digest(item.text)}"
            try:
                outcome = item.skip or await self._addition(item, story, new.source, had)
                if outcome == "no_photo" and page_failure:
                    raise page_failure
            except (BadInput, Unavailable) as error:
                outcome, failure = "unreadable", error
            if not isinstance(outcome, str):
                additions.append(outcome[0])
                new = replace(new, lead_photo=outcome[1] or new.lead_photo)
            else:
                new.outcomes.append(outcome)
            is_kept = outcome == "unreadable" and stored.get(item.id) == words
            if not isinstance(outcome, str) or outcome == "known" or is_kept:
                new.entries[item.id] = words
        if failure or isinstance(page_failure, Unavailable):
            new = replace(new, failing_since=time.time())
        return new, additions, failure

    def _needs_page(self, story: Story, stored: dict[str, str], failure: Exception) -> bool:
        """Whether an article without its page would be misread, or lose what the page gave."""
        if story.kind != "article":
            return False
        if self._source.only_reviews or any(each.startswith("upheld") for each in stored.values()):
            return True
        return bool(stored) and story.items[0].origin == "post" and isinstance(failure, Unavailable)

    async def _completed(self, story: Story) -> tuple[Story, BadInput | Unavailable | None]:
        if not story.page or all(item.skip for item in story.items):
            return story, None
        try:
            page, failure = await self._crawler.page(story.page), None
        except (BadInput, Unavailable) as error:
            page, failure = Page(), _about(f"its page at {host_of(story.page)}", error)
        completed = with_page(story, page, self._source.only_reviews)
        return self._screened(replace(completed, page=story.page)), failure

    async def _addition(
        self, item: Item, story: Story, source: str | None, had: dict[Image, Photos]
    ) -> tuple[Addition, str | None] | str:
        """With the hash of a photo that may be the site's default. Or else the item's outcome."""
        if not item.images + item.stand_ins:
            return "no_photo"
        folder = story.post.folder if story.post else None
        entry = _entry(item, source, item.revision(folder))
        if reason := await self._store.run(archive.status, entry):
            return reason
        try:
            photos = await self.photos.find(item, story, had)
        except (BadInput, Unavailable) as error:
            raise error if story.post else _about("its photo", error) from None
        if not photos:
            return "logo" if story.kind == "review" else "no_photo"
        is_doubtful = photos.is_stand_in
        if item.origin == "post":
            embedded = await asyncio.to_thread(read_embedded, photos.files[0])
            is_doubtful = not (embedded and embedded.caption)
            if embedded and embedded.caption:
                entry = _entry(embedded.describe(item), source, entry.revision)
            elif item.summary:
                entry = replace(entry, text=item.summary, origin="archive")
        addition = Addition(entry, photos.hashes, photos.seen, photos.urls)
        return addition, photos.hashes[0] if is_doubtful else None


def _entry(item: Item, source: str | None, revision: str) -> Entry:
    return Entry(
        source,
        item.id,
        item.text,
        item.origin,
        item.seen_at,
        item.provenance,
        revision,
        item.author,
    )


def _about(subject: str, error: BadInput | Unavailable) -> BadInput | Unavailable:
    if isinstance(error, BadInput):
        return BadInput(error.cause, f"{subject} {error.message.removeprefix('images[0] ')}")
    return Unavailable(f"{subject} could not be had: {error}")
