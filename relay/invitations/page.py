"""The page behind an invitation link. The token is in the fragment, which a browser never sends."""

from starlette.responses import HTMLResponse

from relay.http.call import Call
from relay.http.routing import Router

route = Router("", "Pages")

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Join a Council room</title>
<h1>Join a Council room</h1>
<p>Paste this page's whole address into Vis to join. Opening the page has not used the invitation.</p>
</html>
"""


@route("GET", "/rooms/join", response_class=HTMLResponse)
async def join_page(call: Call) -> HTMLResponse:
    """Says what to do with an invitation link, and uses nothing up."""
    policy = "default-src 'none'; frame-ancestors 'none'"
    return HTMLResponse(_PAGE, headers={"content-security-policy": policy})
