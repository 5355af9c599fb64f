"""The desk's web server. The page asks for pieces of HTML, and every second for what changed."""

from collections.abc import Awaitable, Callable
from time import monotonic
from typing import Annotated, Any, TypeVar

import structlog
from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from cutline_models.errors import SetupError
from cutline_schemas.review import ReviewDecision
from cutline_streams.desk import rates
from cutline_streams.desk.access import HEADERS, Access
from cutline_streams.desk.board import Query
from cutline_streams.desk.cases import Alert, Case
from cutline_streams.desk.deciding import Conflict, Reviewer
from cutline_streams.desk.feed import Feed
from cutline_streams.desk.names import facet_name
from cutline_streams.desk.pages import STATIC, render
from cutline_streams.desk.photos import GONE, Photos

log = structlog.get_logger()

PAGE = 40
MOST_REPOSTS = 30
PRESENT_SECONDS = 8
"""How long a page that has gone silent still counts as having its case open."""
_SIDES = {"small": 160, "large": 1800}
_PHOTO = r"/photos/{alert}/{of:post|use}/{index:\d\d?}/{size:small|large}"
Name = Annotated[str, Field(max_length=200)]
Asked = TypeVar("Asked", bound=BaseModel)


class ListRequest(BaseModel):
    query: Query = Query()
    listed: list[str] = []
    """The cases that the page has already."""


class CaseRequest(BaseModel):
    case_id: str
    verdict_id: str | None = None
    """Which of the case's posts to show."""


class Pulse(BaseModel):
    browser: Name
    name: Name = ""
    reading: str | None = None
    query: Query = Query()
    since: int
    stamps: dict[str, int] = {}


class ReviewRequest(CaseRequest):
    decision: ReviewDecision
    seen: int
    name: Name = ""
    reason: str = Field("", max_length=2000)


class Server:
    def __init__(self, feed: Feed, reviewer: Reviewer, photos: Photos, access: Access) -> None:
        self.is_ready = False
        self.trouble: str | None = None
        """Why the board may be out of date."""
        self._board, self._erasures = feed.board, feed.erasures
        self._reviewer = reviewer
        self._photos = photos
        self._access = access
        self._readers: dict[str, tuple[str | None, str, float]] = {}
        """By browser: the case that it has open, its moderator, and when it last said so."""

    def application(self) -> web.Application:
        async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
            response.headers.update(HEADERS)

        app = web.Application(middlewares=[self._access.guard])
        app.on_response_prepare.append(add_headers)
        app.add_routes(
            [
                web.get("/alive", self._probe),
                web.get("/ready", self._probe),
                web.static("/static", STATIC),
                web.get("/", self._page),
                web.get(_PHOTO, self._photo),
                web.post("/api/cases", self._api(ListRequest, self._list)),
                web.post("/api/case", self._api(CaseRequest, self._case)),
                web.post("/api/pulse", self._api(Pulse, self._pulse)),
                web.post("/api/review", self._api(ReviewRequest, self._review)),
                web.post("/api/summary", self._api(Query, self._summary)),
            ]
        )
        return app

    def _api(
        self, model: type[Asked], answer: Callable[[Asked, web.Request], Awaitable[object]]
    ) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def handle(request: web.Request) -> web.Response:
            # No other site's form can send this type, and its scripts would have to ask first.
            if request.content_type != "application/json":
                raise web.HTTPUnsupportedMediaType(text="Send JSON.")
            if not self.is_ready:
                raise web.HTTPServiceUnavailable(text="The desk is reading the topics.")
            try:
                asked = model.model_validate_json(await request.read())
            except ValidationError as error:
                problem = error.errors()[0]
                field = ".".join(map(str, problem["loc"]))
                raise web.HTTPBadRequest(text=f"{field}: {problem['msg']}") from None
            try:
                return web.json_response(await answer(asked, request))
            except Conflict as conflict:
                raise web.HTTPConflict(text=str(conflict)) from None
            except SetupError as error:
                raise web.HTTPServiceUnavailable(text=str(error)) from None

        return handle

    async def _probe(self, request: web.Request) -> web.Response:
        if request.path == "/ready" and not self.is_ready:
            raise web.HTTPServiceUnavailable(text="reading the topics")
        return web.Response(text="ok")

    async def _page(self, request: web.Request) -> web.Response:
        signed_in = self._access.signed_in(request)
        name = signed_in or self._access.suggested_name()
        page = render("desk.html", name=name, signed_in=bool(signed_in))
        return web.Response(text=page, content_type="text/html")

    async def _list(self, asked: ListRequest, _: web.Request) -> dict[str, Any]:
        found, listed = self._board.matching(asked.query), set(asked.listed)
        unlisted = [case for case in found if case.id not in listed] if listed else found
        chosen = await self._erasures.best(unlisted, asked.query, PAGE)
        codes = {case.facets.language for case in self._board.cases(asked.query.view)}
        return {
            "rows": [_row(case) for case in chosen],
            "total": len(found),
            "more": len(unlisted) > PAGE,
            "clock": self._board.clock,
            "languages": sorted([facet_name("language", code), code] for code in codes),
        }

    async def _case(self, asked: CaseRequest, _: web.Request) -> dict[str, Any]:
        case = self._found(asked.case_id)
        chosen = case.alerts.get(asked.verdict_id or "")
        await self._erasures.check([chosen] if chosen else [])
        await self._erasures.check_case(case, MOST_REPOSTS)
        same_post = (alert for alert in case.posts if chosen and alert.post_id == chosen.post_id)
        shown: Alert | None = next(same_post, None) or next(iter(case.posts), None)
        verdict = shown.verdict if shown else None
        reposts = [alert.verdict for alert in case.latest_posts(MOST_REPOSTS)]
        return {
            "id": case.id,
            "stamp": case.stamp,
            "state": case.state,
            "seen": len(case.history),
            "verdict_id": shown.id if shown else None,
            "html": render("case.html", case=case, verdict=verdict, reposts=reposts),
            "status": render("status.html", case=case).strip(),
        }

    async def _pulse(self, asked: Pulse, request: web.Request) -> dict[str, Any]:
        now, board = monotonic(), self._board
        name = self._access.signed_in(request) or asked.name or "Someone"
        self._readers = {k: v for k, v in self._readers.items() if now - v[2] < PRESENT_SECONDS}
        self._readers[asked.browser] = asked.reading, name, now
        readers: dict[str, list[str]] = {}
        for browser, (case_id, reader, _) in self._readers.items():
            if browser != asked.browser and case_id:
                readers.setdefault(case_id, []).append(reader)
        watched = {case_id: board.case(case_id) for case_id in asked.stamps}
        changed = [c for c in watched.values() if c and c.stamp != asked.stamps[c.id]]
        for case in changed:
            await self._erasures.check_case(case)
        mark = "opened" if asked.query.view == "open" else "stamp"
        recent = [c for c in board.cases(asked.query.view) if getattr(c, mark) > asked.since]
        return {
            "changed": [_row(case) for case in changed],
            "gone": [case_id for case_id, case in watched.items() if case is None],
            "new": sum(case.id not in watched for case in board.matching(asked.query, recent)),
            "counts": {view: len(board.cases(view)) for view in ("open", "decided")},
            "readers": readers,
            "trouble": self.trouble,
            "memory": self._erasures.has_memory,
        }

    async def _review(self, asked: ReviewRequest, request: web.Request) -> dict[str, Any]:
        moderator = self._access.signed_in(request) or asked.name.strip()
        if not moderator:
            raise web.HTTPBadRequest(text="Give your name first, so that the decision carries it.")
        case, reason = self._found(asked.case_id), asked.reason.strip()
        await self._reviewer.decide(
            case, asked.decision, moderator, reason, asked.seen, asked.verdict_id
        )
        log.info("reviewed", case_id=case.id, decision=asked.decision, moderator=moderator)
        return {"seen": asked.seen + 1, "row": _row(case)}

    async def _summary(self, _: Query, __: web.Request) -> dict[str, Any]:
        decided, waiting = self._board.cases("decided"), self._board.cases("open")
        posts = sum(len(case.posts) for case in waiting)
        values = {"decided": decided, "waiting": len(waiting), "posts": posts, "rates": rates}
        return {"html": render("summary.html", **values)}

    async def _photo(self, request: web.Request) -> web.Response:
        """A photo is named by its alert, so the desk fetches no address that a browser gives."""
        path = request.match_info
        alert = self._board.alerts.get(path["alert"]) if self.is_ready else None
        verdict = alert.verdict if alert else None
        find = self._photos.of_post if path["of"] == "post" else self._photos.of_use
        try:
            shown = (
                await find(verdict, int(path["index"]), _SIDES[path["size"]]) if verdict else GONE
            )
        except SetupError as error:
            raise web.HTTPServiceUnavailable(text=str(error)) from None
        headers = {"Content-Type": "image/jpeg", "Cutline-Note": shown.note}
        return web.Response(status=200 if shown.jpeg else 204, body=shown.jpeg, headers=headers)

    def _found(self, case_id: str) -> Case:
        case = self._board.case(case_id)
        if case is None:
            raise web.HTTPNotFound(text="There is no such case on the alerts topic.")
        return case


def _row(case: Case) -> dict[str, Any]:
    verdict = case.posts[0].verdict if case.posts else None
    html = render("row.html", case=case, verdict=verdict)
    return {"id": case.id, "stamp": case.stamp, "state": case.state, "html": html}
