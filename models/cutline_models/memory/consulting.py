"""Chooses the earlier uses that a post is compared with, and reads them back."""

import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from cutline_models.copies.messages import Sketch
from cutline_models.memory.database import Database, marks
from cutline_models.memory.uses import Provenance, Use
from cutline_schemas.verdict import Standing

MOST_PLAIN = 8
"""Plain posts that are consulted for a photo: the earliest."""
MOST_WORDINGS = 64
"""Trusted or reviewed captions that are consulted for a photo. All of them are kept."""
EARLIEST_WORDINGS = 16
"""Of each standing. The rest are those whose words are most like the post's."""

_EPOCH = datetime.fromtimestamp(0, UTC)
_LATEST_TIME = 250_000_000_000


class Consulted(NamedTuple):
    """An earlier use as a judgement was given it. It holds no words, so it outlasts them."""

    image: int
    version: int
    standing: Standing
    seen_at: float | None
    its_image: int = 0


def consult(
    database: Database,
    image: int,
    photos: Sequence[int],
    key: str,
    words: str,
    before: float | None,
) -> list[Consulted]:
    """For one of a post's images, of which `photos` are the copies.

    A post never conflicts with itself, but a moderator's word on it still holds.
    """
    plain = [each for photo in photos for each in _plain(database, image, photo, key, before)]
    chosen = sorted(plain, key=_age)[:MOST_PLAIN] + _trusted(database, image, photos, key, words)
    return list({each.version: each for each in chosen}.values())


def uses_of(database: Database, consulted: Sequence[Consulted]) -> list[Use]:
    """Those whose words are still there. Only an upheld case counts once its post is gone."""
    wanted = {each.version for each in consulted}
    if not wanted:
        return []
    rows = database.run(
        f"""SELECT version, image, post_id, caption, provenance, url, photo
        FROM uses JOIN versions ON versions.id = version WHERE version IN ({marks(wanted)})""",
        *wanted,
    )
    found = {(version, image): rest for version, image, *rest in rows}
    photos = {row[-1] for row in rows} - {None}
    query = f"SELECT id, pdq, sketch, points FROM photos WHERE id IN ({marks(photos)})"
    sketches = {photo: Sketch(*parts) for photo, *parts in database.run(query, *photos)}
    uses = []
    for each in consulted:
        post_id, caption, stated, url, photo = found.get((each.version, each.its_image), [None] * 5)
        if caption is not None and (post_id or each.standing == "upheld"):
            provenance = json.loads(stated or "{}") | ({"photo_url": url.decode()} if url else {})
            uses.append(
                Use(
                    each.image,
                    post_id.decode() if post_id else "",
                    caption.decode(),
                    _time(each.seen_at),
                    each.standing,
                    Provenance(**provenance),
                    quotable=bool(post_id),
                    sketch=sketches.get(photo),
                )
            )
    return uses


def _plain(
    database: Database, image: int, photo: int, key: str, before: float | None
) -> list[Consulted]:
    """Each query walks the index, so a photo's ten thousandth post costs what its tenth did."""
    query = f"""SELECT version, uses.standing, seen_at, image FROM uses
        WHERE photo = ? AND uses.standing = 'post' AND seen_at {{}}
        AND (SELECT key FROM versions WHERE id = version) <> ?
        ORDER BY seen_at LIMIT {MOST_PLAIN}"""
    limit = _LATEST_TIME if before is None else before
    rows = database.run(query.format("<= ?"), photo, limit, key)
    if len(rows) < MOST_PLAIN:
        rows += database.run(query.format("IS NULL"), photo, key)
    return [Consulted(image, *row) for row in rows]


def _trusted(
    database: Database, image: int, photos: Sequence[int], key: str, words: str
) -> list[Consulted]:
    """One use for each wording: the earliest true one, and the last that was reviewed."""
    rows = database.run(
        f"""SELECT version, uses.standing, seen_at, image, caption, provenance, review
        FROM uses JOIN versions ON versions.id = version WHERE photo IN ({marks(photos)})
        AND uses.standing IN ('archive', 'upheld', 'overturned')
        AND (key <> ? OR review IS NOT NULL)
        ORDER BY review NULLS FIRST, seen_at DESC NULLS FIRST, version DESC""",
        *photos,
        key,
    )
    distinct: dict[object, tuple[Consulted, tuple[str, ...], int]] = {}
    for *row, caption, stated, review in rows:
        use, wording = Consulted(image, *row), _words(caption.decode())
        facts = [json.loads(stated or "{}").get(name) for name in ("place", "taken")]
        distinct[wording, *(facts if use.standing == "archive" else ())] = use, wording, review or 0
    found = sorted(distinct.values(), key=lambda each: (each[2], *_age(each[0])))
    if len(found) <= MOST_WORDINGS:
        return [use for use, _, _ in found]
    own = set(_words(words))
    likeness = {use: len(own & set(text)) / len(own | set(text) or {""}) for use, text, _ in found}
    for standing in ("archive", "upheld", "overturned"):
        earliest = [use for use in likeness if use.standing == standing][:EARLIEST_WORDINGS]
        likeness |= dict.fromkeys(earliest, 2.0)
    best = set(sorted(likeness, key=lambda use: -likeness[use])[:MOST_WORDINGS])
    return [use for use in likeness if use in best]


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text.casefold()))


def _age(use: Consulted) -> tuple[float, int]:
    return _LATEST_TIME if use.seen_at is None else use.seen_at, use.version


def _time(at: float | None) -> datetime | None:
    return None if at is None or at > _LATEST_TIME else _EPOCH + timedelta(seconds=at)
