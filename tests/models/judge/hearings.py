"""Short ways to write a hearing."""

from datetime import UTC, date, datetime

from cutline_models.judge.messages import Hearing
from cutline_models.memory.uses import Provenance, Use
from cutline_schemas.verdict import JudgedPost, Photo

TODAY = date(2026, 10, 29)


def use(text, standing="archive", seen="2015-02-11", image=0, quotable=True, **stated):
    seen_at = seen and datetime.fromisoformat(seen).replace(tzinfo=UTC)
    return Use(
        image, f"{standing}: {text}", text, seen_at, standing, Provenance(**stated), quotable
    )


def hearing(text, *uses, alts=(None,), posted=TODAY, lang=None, **fields):
    images = [Photo(sha256=str(index), alt=alt) for index, alt in enumerate(alts)]
    return Hearing(JudgedPost(text=text, images=images, **fields), lang, {}, list(uses), posted)
