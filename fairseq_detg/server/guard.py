"""Turns away a request from another site, or one that is too large, before anything reads it."""

import ipaddress
import logging
import traceback
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fairseq_detg.errors import DetgError
from fairseq_detg.server.refusal import MAX_BODY_BYTES, MAX_FILE_BYTES, MAX_WAITING, Refusal

logger = logging.getLogger(__name__)

_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; img-src data:; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


class Guard:
    """Also turns every failure into LibreTranslate's form of an error, and logs no text."""

    def __init__(self, app: ASGIApp, hosts: Collection[str], origins: Collection[str]) -> None:
        self._app, self._origins = app, origins
        self._hosts = {"localhost", *map(str.lower, hosts)}
        self._waiting = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        scope["app"] = self  # Starlette then raises its refusals, instead of sending plain text
        is_work = scope["method"] == "POST"
        self._waiting += is_work
        try:
            self._check(Headers(scope=scope))
            if is_work and self._waiting > MAX_WAITING:
                raise Refusal(429, f"{MAX_WAITING} requests are waiting already; try again soon")
            await self._app(scope, _limited(scope, receive), send_with_headers)
        except Exception as error:
            await _response(error)(scope, receive, send_with_headers)
        finally:
            self._waiting -= is_work

    def _check(self, headers: Headers) -> None:
        """Another site can point its own name at this machine, but not an address."""
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        if name not in self._hosts and not _address(name):
            raise Refusal(403, "this is not a name of the server; add it with --allow-host")
        if origin is not None and origin not in (
            f"http://{host}",
            f"https://{host}",
            *self._origins,
        ):
            raise Refusal(403, "pages of that site may not call this; add it with --allow-origin")


def _limited(scope: Scope, receive: Receive) -> Receive:
    limit = MAX_FILE_BYTES if scope["path"] == "/translate_file" else MAX_BODY_BYTES
    refusal, size = Refusal(413, f"a request may have up to {limit >> 20} MB"), 0
    if int(Headers(scope=scope).get("content-length", 0)) > limit:
        raise refusal

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        if (size := size + len(message.get("body", b""))) > limit:
            raise refusal
        return message

    return counting


def _response(error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, Refusal | DetgError):
        status = error.status if isinstance(error, Refusal) else 400
        return JSONResponse(
            {"error": str(error)}, status, {"Retry-After": "1"} if status == 429 else None
        )
    # An exception's message may quote the user's text.
    places = "".join(traceback.format_tb(error.__traceback__))
    logger.error("a request failed with %s:\n%s", type(error).__name__, places)
    return JSONResponse({"error": "the server has failed; its log says where"}, 500)
