"""`/mcp`. The caller and the body pass the relay's usual checks before the SDK sees them."""

import asyncio
import importlib
from functools import cache
from typing import Any

import orjson
from pydantic import ConfigDict
from starlette.responses import Response

from relay.errors import Code, Refusal
from relay.http.call import Call
from relay.http.routing import Router
from relay.machines.callers import AsMachine
from relay.shapes import Input

PATH = "/mcp"

route = Router("", "MCP")


class JsonRpc(Input):
    """Any JSON object. The SDK judges the rest."""

    model_config = ConfigDict(extra="allow")


@cache
def _sdk() -> asyncio.Task[Any]:
    """The SDK takes 2 s and 70 MB to import, which a worker that serves no MCP client is spared."""
    return asyncio.create_task(asyncio.to_thread(importlib.import_module, "relay.mcp.sdk"))


@route("POST", PATH, routine=True, include_in_schema=False)
async def serve_mcp(call: Call, machine: AsMachine, body: JsonRpc) -> Response:
    try:
        message = orjson.dumps(body.model_extra)
    except orjson.JSONEncodeError:
        fault = "The body has a lone surrogate, too large a number or too deep a nesting."
        raise Refusal(Code.INVALID_REQUEST, fault) from None
    if not _sdk().done():
        call.held = True
        await asyncio.shield(_sdk())
        call.restart_deadline()
    answer: Response = await _sdk().result().answer(call, machine, message)
    return answer


@route("GET", PATH, include_in_schema=False)
@route("DELETE", PATH, include_in_schema=False)
async def decline_mcp_session(call: Call, machine: AsMachine) -> Response:
    """405 is how MCP says that there is no stream to open and no session to end. A 404 alarms clients."""
    return Response(status_code=405, headers={"allow": "POST"})
