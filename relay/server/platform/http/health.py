"""Probes for supervisors and load balancers."""

from relay.server.platform.db.sql import Sql
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import OK, Ok

route = Router("", "Health")

_PING = Sql("SELECT 1")


@route("GET", "/healthz")
async def healthz(call: Call) -> Ok:
    """The process is up."""
    return OK


@route("GET", "/readyz", errors=[503])
async def readyz(call: Call) -> Ok:
    """The database answers."""
    await call.read(_PING.value)
    return OK
