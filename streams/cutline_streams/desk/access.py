"""Who may use the desk: its token, the operator's login proxy, and no other site."""

import hashlib
import hmac
import secrets
from ipaddress import ip_address

from aiohttp import web
from aiohttp.typedefs import Handler

from cutline_models.errors import SetupError
from cutline_schemas.post import encodable
from cutline_streams.desk.pages import render
from cutline_streams.desk.settings import DeskSettings

_OPEN = ("/alive", "/ready", "/static/")
_COOKIE_DAYS = 30
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",  # The browser's cache must not keep an erased post.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


class Access:
    def __init__(self, settings: DeskSettings, host: str) -> None:
        self._settings = settings
        self._header = settings.desk_user_header
        self._token = settings.desk_token.get_secret_value() if settings.desk_token else None
        self._is_local = _is_loopback(host)
        self.new_token: str | None = None
        """The token that was made for this run, where none was given."""
        if not (self._token or self._header):
            if not self._is_local:
                raise SetupError(
                    "Others could reach the desk at that address. Set CUTLINE_DESK_TOKEN, or put "
                    "it behind a login proxy and name the proxy's header in --desk-user-header."
                )
            self._token = self.new_token = secrets.token_urlsafe(24)

    def signed_in(self, request: web.Request) -> str:
        """The moderator whom the login proxy names, or nothing where there is no proxy."""
        return str(encodable(request.headers.get(self._header, ""))) if self._header else ""

    def suggested_name(self) -> str:
        """On a desk that several people share, each gives their own."""
        return self._settings.moderator_name if self._is_local else self._settings.moderator or ""

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path.startswith(_OPEN):
            return await handler(request)
        if _is_cross_site(request):
            raise web.HTTPForbidden(text="The desk takes no requests from other sites.")
        if self._header and not self.signed_in(request):
            raise web.HTTPUnauthorized(text="Open the desk through your login proxy.")
        if not self._token:
            return await handler(request)
        key = _digest(self._token)
        # Browsers share cookies between ports, so each desk on a host needs a name of its own.
        cookie = f"cutline-desk-{request.url.port}"
        offered = await _offered(request)
        if offered and hmac.compare_digest(_digest(offered), key):
            response = web.Response(status=303, headers={"Location": "./"})
            secure = request.headers.get("X-Forwarded-Proto") == "https"
            age = _COOKIE_DAYS * 86_400
            response.set_cookie(
                cookie, key, max_age=age, httponly=True, samesite="Lax", secure=secure
            )
            return response
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        held = _digest(_digest(bearer)), _digest(request.cookies.get(cookie, ""))
        if not offered and any(hmac.compare_digest(each, _digest(key)) for each in held):
            return await handler(request)
        return web.Response(
            status=401,
            text=render("login.html", refused=bool(offered)),
            content_type="text/html",
            headers={"WWW-Authenticate": "Bearer"},
        )


async def _offered(request: web.Request) -> str:
    """The token in the address that the desk printed, or in its login form."""
    if request.path != "/":
        return ""
    fields = await request.post() if request.method == "POST" else request.query
    return str(fields.get("token", "")).strip()


def _is_cross_site(request: web.Request) -> bool:
    """Another site may link to the desk, and do nothing else. Another port is another site."""
    if request.method == "GET" and request.path == "/":
        return False
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    hosts = request.host, request.headers.get("X-Forwarded-Host")
    return origin is not None and origin.partition("://")[2] not in hosts


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
