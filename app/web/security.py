"""What every request passes: a cross-site check and a size limit on the way in, strict headers on the way out."""

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.accounts.access import ASK_FOR_TOKEN, NOT_SIGNED_IN, sender_of
from app.settings import MEGABYTE, Settings
from app.web.errors import error_response

MAX_BODY_MB = 4
RESPONDENTS_API, MAX_RESPONDENT_MB = "/api/s/", 0.25
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def is_cross_site(request: Request) -> bool:
    """Browsers send one of these headers with every request that changes something. Other clients send neither."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self.settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request = Request(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(SECURITY_HEADERS)
                headers.setdefault("Cache-Control", "no-cache" if scope["path"].startswith("/static/") else "no-store")
            await send(message)

        answerer = await self._answerer(request)
        await answerer(scope, receive, send_with_headers)

    async def _answerer(self, request: Request) -> ASGIApp:
        if request.method not in ("GET", "HEAD", "OPTIONS") and is_cross_site(request):
            return error_response(request, 403, "Requests from other sites are refused.")
        limit = MAX_RESPONDENT_MB if request.url.path.startswith(RESPONDENTS_API) else MAX_BODY_MB
        if request.headers.get("content-type", "").startswith("multipart/form-data"):
            # FastAPI stores a whole upload before it runs a route's checks, so the sender is checked here first.
            user = await sender_of(request)
            if user is None and request.url.path.startswith("/api/"):
                return error_response(request, 401, NOT_SIGNED_IN, headers=ASK_FOR_TOKEN)
            if user and user.is_analyst:
                limit = self.settings.max_upload_mb
        length = request.headers.get("content-length", "")
        if length.isdecimal() and int(length) > limit * MEGABYTE:
            return error_response(request, 413, f"This request is larger than the limit of {limit} MB.")
        return RequestBodyLimitMiddleware(self.app, int(limit * MEGABYTE))
