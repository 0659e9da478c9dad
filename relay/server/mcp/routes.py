"""`/mcp`. The caller and the body pass the relay's usual checks before the SDK sees them."""

import asyncio
import importlib
import re
import secrets
from functools import cache
from typing import Any

import orjson
from pydantic import ConfigDict
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from relay.server.access.machines.callers import AsMachine
from relay.server.mcp import cancellation
from relay.server.mcp.cancellation import SESSION_HEADER, CallId
from relay.server.mcp.hang_ups import Line
from relay.server.platform.http.answers import json_answer
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Input
from relay.shared.errors import Code, Refusal

PATH = "/mcp"

route = Router("", "MCP")

# No web site has these: a page on the user's own computer, or a desktop app's or an extension's own scheme.
_LOCAL_ORIGIN = re.compile(
    r"https?://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?|(?!https?:)[a-z][a-z0-9+.-]*://[^\s,]*"
)
# The bridge's request to cancel a call whose result it knows to have reached no model.
_WITHDRAW = "relay/withdraw"


class JsonRpc(Input):
    """Any JSON object. The SDK judges the rest."""

    model_config = ConfigDict(extra="allow")


@cache
def _sdk() -> asyncio.Task[Any]:
    """The SDK takes 2 s and 70 MB to import, which a worker that serves no MCP client is spared."""
    return asyncio.create_task(asyncio.to_thread(importlib.import_module, "relay.server.mcp.sdk"))


@route("POST", PATH, routine=True, include_in_schema=False, keys=True)
async def serve_mcp(call: Call, machine: AsMachine, body: JsonRpc) -> Response:
    try:
        message = orjson.dumps(body.model_extra)
    except orjson.JSONEncodeError:
        fault = "The body has a lone surrogate, too large a number or too deep a nesting."
        raise Refusal(Code.INVALID_REQUEST, fault) from None
    given = body.model_extra or {}
    method, params = given.get("method"), given.get("params")
    if method in ("notifications/cancelled", _WITHDRAW) and isinstance(params, dict):
        called = CallId.of(call, machine.machine_id, params.get("requestId"))
        await (
            cancellation.withdraw(call, called)
            if method == _WITHDRAW
            else call.write(cancellation.cancel, called)
        )
        done: dict[str, Any] = {"jsonrpc": "2.0", "id": given.get("id"), "result": {}}
        return json_answer(done) if "id" in given else Response(status_code=202)
    Line.of(call).serve(CallId.of(call, machine.machine_id, given.get("id")))
    if not _sdk().done():
        call.held = True
        await asyncio.shield(_sdk())
        call.restart_deadline()
    answer: Response = await _sdk().result().answer(call, machine, message)
    if method == "initialize":
        # Nothing is kept of it. It tells apart the requests of clients that share a credential.
        answer.headers[SESSION_HEADER] = secrets.token_hex(16)
    return answer


@route("GET", PATH, include_in_schema=False, keys=True)
@route("DELETE", PATH, include_in_schema=False, keys=True)
async def decline_mcp_session(call: Call, machine: AsMachine) -> Response:
    """405 is how MCP says that there is no stream to open and no session to end. A 404 alarms clients."""
    return Response(status_code=405, headers={"allow": "POST"})


def _checking_origin(serve: ASGIApp) -> ASGIApp:
    """MCP requires 403 for a foreign `Origin`, against pages that rebind their name to a server's address.

    Such a page chooses `Host` too, so that is no measure. This comes before the bearer, which it lacks.
    """

    async def check(scope: Scope, receive: Receive, send: Send) -> None:
        call = Call(scope, receive)
        origin = call.list_header(b"origin").decode("latin-1").lower()
        if origin and origin != call.worker.settings.url and not _LOCAL_ORIGIN.fullmatch(origin):
            message = "A page of another site may not use MCP. Call from the relay's own origin or localhost."
            raise Refusal(Code.FORBIDDEN, message)
        await serve(scope, Line(scope, receive).receive, send)

    return check


for _each in route.routes:
    _each.app = _checking_origin(_each.app)
