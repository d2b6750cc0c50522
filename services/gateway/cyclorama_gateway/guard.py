"""Decides which requests get in. Loopback alone is no defence: any page in a browser can reach it."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers, QueryParams
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cyclorama_core.models.folder import MAX_FILE_BYTES
from cyclorama_core.scene.save_file import MAX_SAVE_BYTES
from cyclorama_core.service.ports import is_loopback
from cyclorama_gateway.tickets import LIFE_S, Tickets

MAX_BODY_BYTES = 1_000_000
_LARGER_BODIES = {"/api/assets": MAX_FILE_BYTES, "/api/scene": MAX_SAVE_BYTES, "/api/entities": 64_000_000}
_SAFETY_HEADERS = [(b"x-frame-options", b"DENY"), (b"x-content-type-options", b"nosniff")]
_CONSOLE_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; "
        b"form-action 'none'; frame-ancestors 'none'",
    ),
    (b"cache-control", b"no-cache"),  # or a browser would mix the modules of two versions
]
_PRIVATE = ("/api", "/metrics")


class Guard:
    """With a token, the API and the metrics need it. Without one, only loopback names are served."""

    def __init__(self, app: ASGIApp, token: str | None, tickets: Tickets) -> None:
        self._app, self._tickets = app, tickets
        self._authorization = f"Bearer {token}".encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] not in ("http", "websocket"):
            return
        path, headers = scope["path"], Headers(scope=scope)
        limit = _LARGER_BODIES.get(path, MAX_BODY_BYTES)
        too_large = f"the body is over the limit of {limit // 1_000_000} MB"
        objection = self._check_site(path, headers) or self._check_token(scope, headers)
        if objection is None and int(headers.get("content-length", 0)) > limit:
            objection = (413, too_large)
        if objection:
            challenge = {"WWW-Authenticate": "Bearer"} if objection[0] == 401 else None
            await JSONResponse({"detail": objection[1]}, objection[0], challenge)(scope, receive, send)
            return

        async def receive_within_limit() -> Message:
            nonlocal limit
            message = await receive()
            limit -= len(message.get("body", b""))
            if limit < 0:
                raise HTTPException(413, too_large)
            return message

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = _CONSOLE_HEADERS if path == "/" or path.startswith("/console") else []
                message["headers"] = [*message.get("headers", ()), *_SAFETY_HEADERS, *own]
            await send(message)

        await self._app(scope, receive_within_limit, send_safely)

    def _check_site(self, path: str, headers: Headers) -> tuple[int, str] | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            host_name, origin_host = urlsplit(f"//{host}").hostname or "", urlsplit(origin or "").netloc
        except ValueError:
            return 400, "the Host or Origin header is malformed"
        if origin is not None and origin_host != host:
            return (
                403,
                "requests from other sites' pages are not served (the Origin header differs from Host)",
            )
        if (
            origin is None
            and headers.get("sec-fetch-site") in ("cross-site", "same-site")
            and path.startswith(_PRIVATE)
        ):
            return 403, "requests from other sites' pages are not served"
        if self._authorization is None and not is_loopback(host_name):
            return 403, "without a token, the Host header must be localhost or a loopback address"
        return None

    def _check_token(self, scope: Scope, headers: Headers) -> tuple[int, str] | None:
        """A ticket stands for the token, and gives the request the query that it was issued for."""
        if not scope["path"].startswith(_PRIVATE):
            return None
        ticket = QueryParams(scope["query_string"]).get("ticket")
        if ticket is not None and scope.get("method", "GET") == "GET":
            scope["query_string"] = self._tickets.redeem(ticket, scope["path"])
            if scope["query_string"] is None:
                return 401, f"a ticket is good for its own path, once, within {LIFE_S} s"
        elif self._authorization:
            given = headers.get("authorization", "").encode("latin-1")
            if not secrets.compare_digest(given, self._authorization):
                return 401, "send the lab's token as `Authorization: Bearer TOKEN`"
        return None
