"""Probes for supervisors and load balancers."""

from relay.db.sql import Sql
from relay.http.call import Call
from relay.http.routing import Router
from relay.shapes import OK, Ok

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
