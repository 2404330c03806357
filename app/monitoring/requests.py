"""Gives each request an id, and logs and counts it."""

import logging
import re
import time
from uuid import uuid4

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.logs import request_id
from app.monitoring.metrics import count_request

ID_HEADER = "X-Request-ID"
USABLE_ID = re.compile(r"[A-Za-z0-9_-]{8,64}")

log = logging.getLogger(__name__)


class Observer:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status = time.perf_counter(), 500
        from_proxy = Headers(scope=scope).get(ID_HEADER, "")
        # Never reset: the request's task ends with it, and the server logs a crash only after this returns.
        request_id.set(identifier := from_proxy if USABLE_ID.fullmatch(from_proxy) else uuid4().hex)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)[ID_HEADER] = identifier
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        finally:
            seconds, route = time.perf_counter() - started, _route(scope)
            count_request(route, status, seconds)
            user = scope.get("state", {}).get("user")
            fields = {"route": route, "status": status, "seconds": round(seconds, 4), "user_id": user and user.id}
            log.info("Request answered", extra={"fields": fields})


def _route(scope: Scope) -> str:
    """The pattern and not the path, since links hold their secret in the path."""
    route = scope.get("route")
    if scope["method"] not in getattr(route, "methods", ()):
        return "other"
    prefix = "/api/v1" if scope["path"].startswith("/api/v1/") else ""
    return f"{scope['method']} {prefix}{scope['route'].path}"
