"""What holds for every request: the standard headers, the error shape and the log line."""

import logging
import random
import time

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from relay.server.platform import logs
from relay.server.platform.http import metrics
from relay.server.platform.http.answers import STANDARD_HEADERS, refusal_answer
from relay.server.platform.rate_limit import LogAllowance
from relay.shared import api_level
from relay.shared.errors import Code, Refusal

log = logging.getLogger(__name__)

_PREFLIGHT = {
    "access-control-allow-methods": "GET, POST, PUT, PATCH, DELETE, OPTIONS",
    "access-control-allow-headers": "Authorization, Content-Type, Last-Event-ID, Prefer, Relay-After, "
    "Mcp-Method, Mcp-Name, Mcp-Protocol-Version, Relay-Extras, Relay-Renew, Relay-Room, Relay-Session",
    "access-control-max-age": "86400",
}
_LEVEL = (api_level.HEADER.encode(), str(api_level.LEVEL).encode())
_NEEDS = api_level.NEEDS.encode()
# The console's files say for themselves how long a browser may keep them.
_OF_KEPT = [each for each in STANDARD_HEADERS if each[0] != b"cache-control"]
_CLIENT_LEFT = 499
_SHED = (429, 503)
_shedding_lines = LogAllowance()


class Boundary:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began = time.perf_counter()
        request_id = f"{random.getrandbits(64):016x}"
        logs.request_id.set(request_id)
        scope["path"] = scope["path"].rstrip("/") or "/"
        if scope["method"] == "HEAD" and not scope["path"].startswith(("/v1/", "/relay/")):
            # For uptime monitors. The server keeps the first scope, and so leaves the body out.
            scope = {**scope, "method": "GET"}
        status, code = 0, None

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                tag = (b"x-request-id", request_id.encode())
                is_kept = status == 200 and scope["path"].startswith("/static/")
                message["headers"] = [*message["headers"], *(_OF_KEPT if is_kept else STANDARD_HEADERS), tag]
                if scope["path"].startswith(api_level.PREFIX):
                    message["headers"].append(_LEVEL)
            await send(message)

        answer = None
        try:
            if scope["method"] == "OPTIONS":
                answer = Response(status_code=204, headers=_PREFLIGHT)
            else:
                if scope["query_string"].startswith(_NEEDS) and scope["path"].startswith(api_level.PREFIX):
                    _take_level(scope)
                await self._app(scope, receive, send_with_headers)
        except Refusal as refusal:
            answer, code = refusal_answer(refusal), refusal.code
        except ClientDisconnect:
            status = status or _CLIENT_LEFT
        except Exception:
            log.exception("A request failed unexpectedly")
            message = f"The relay failed. Its log has the cause under request {request_id}."
            answer = refusal_answer(Refusal(Code.ROOMS_UNAVAILABLE, message))
            answer.status_code = 500
        if answer is not None and not status:
            await answer(scope, receive, send_with_headers)
        _report(scope, status, code, time.perf_counter() - began)
        # The call refers to its scope. Left as a cycle, every request would be work for the collector.
        scope.pop("call", None)


def _take_level(scope: Scope) -> None:
    needed, _, scope["query_string"] = scope["query_string"].removeprefix(_NEEDS).partition(b"&")
    if needed not in (b"%d" % each for each in range(api_level.LEVEL + 1)):
        raise Refusal(Code.INVALID_REQUEST, f"This relay's level is {api_level.LEVEL}. Upgrade the relay.")


def _report(scope: Scope, status: int, code: Code | None, seconds: float) -> None:
    """The line has the route's name, never the path or query, in which a sender may have put anything."""
    route = scope.get("route")
    name = route.name if route else "unknown"
    call = scope.get("call")
    metrics.observe(f"{name}_held" if call and call.held else name, status, seconds)
    routine = status < 400 and (scope["method"] == "GET" or getattr(route, "routine", False))
    level = logging.DEBUG if routine else logging.WARNING if status >= 500 else logging.INFO
    if log.isEnabledFor(level) and (status not in _SHED or _shedding_lines.take()):
        facts = {"route": name, "status": status, "code": code, "ms": round(seconds * 1000, 1)}
        if call:
            facts |= {"address": call.address, "room_id": call.room_id}
        log.log(level, "request", extra={"facts": facts})
