"""Renders the templates that the desk and the report share. All that users wrote is escaped."""

import re
from bisect import bisect_left, bisect_right
from datetime import UTC, datetime
from pathlib import Path
from time import time
from urllib.parse import quote

import jinja2

from cutline_schemas.verdict import Verdict
from cutline_streams.desk import marks, names
from cutline_streams.desk.cases import Case, main_evidence

STATIC = Path(__file__).with_name("static")
_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_QUOTED = re.compile("“([^“”]*)”")
_STEPS = 24
_LAST_TIME = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


def render(template: str, **values: object) -> str:
    return _ENVIRONMENT.get_template(template).render(**values)


def main_photo(verdict: Verdict) -> int:
    """The photo of an album that the explanation is about."""
    about = main_evidence(verdict) or next(iter(verdict.earlier_uses), None)
    return about.image if about and 0 <= about.image < len(verdict.post.images) else 0


def main_use(verdict: Verdict) -> int | None:
    """The earlier use to show beside that photo."""
    photo = main_photo(verdict)
    return next((n for n, use in enumerate(verdict.earlier_uses) if use.image == photo), None)


def photo_path(verdict: Verdict, of: str, index: int, size: str = "large") -> str:
    """Where the desk serves a photo. It changes if an erasure moves another use to that index."""
    path = f"photos/{quote(verdict.id, safe='')}/{of}/{index}/{size}"
    return f"{path}?{len(verdict.earlier_uses)}" if of == "use" else path


class Growth:
    """How a case's posts have added up until now."""

    def __init__(self, case: Case) -> None:
        times, now = sorted(alert.posted for alert in case.posts), time()
        self.first = times[0]
        self.last_hour = len(times) - bisect_left(times, now - 3600)
        span = max(now, times[-1]) - times[0]
        counts = [bisect_right(times, times[0] + span * n / _STEPS) for n in range(_STEPS + 1)]
        self.points = " ".join(
            f"{100 * n / _STEPS:.0f},{30 - 28 * count / len(times):.1f}"
            for n, count in enumerate(counts)
        )
        """Of a line in a box of 100 by 30."""


def utc(moment: float | datetime) -> datetime:
    if isinstance(moment, datetime):
        return moment
    return datetime.fromtimestamp(min(max(moment, 0), _LAST_TIME), UTC)


def _tame(text: object) -> str:
    """For users' text inside a sentence of ours, which it must not be able to turn round."""
    return _DIRECTION_CONTROLS.sub("", str(text))


def _is_web_address(url: str | None) -> bool:
    return (url or "").lower().startswith(("http://", "https://"))


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader([STATIC.with_name("templates"), STATIC]),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_ENVIRONMENT.globals.update(
    names=names,
    marks=marks,
    main_photo=main_photo,
    main_use=main_use,
    photo_path=photo_path,
    Growth=Growth,
)
_ENVIRONMENT.filters.update(
    words=lambda name: name.replace("_", " "),
    number="{:,}".format,
    counted=lambda count, noun: f"{count:,} {noun}{'s' * (count != 1)}",
    quotations=_QUOTED.split,
    tame=_tame,
    utc=utc,
)
_ENVIRONMENT.tests["web_address"] = _is_web_address
