"""The console's pages and files. None holds anything of a room or tenant, so all are public."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse, Response

from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.shared.errors import Code, Refusal

route = Router("", "Pages")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_STATIC = Path(__file__).with_name("static")
_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}

_templates = Environment(
    loader=PackageLoader("relay.server.console"), autoescape=True, undefined=StrictUndefined
)


def page(name: str, **values: object) -> HTMLResponse:
    html = _templates.get_template(f"{name}.html").render(page=name, **values)
    return HTMLResponse(html, headers={"content-security-policy": _POLICY})


@cache
def _static_files() -> dict[str, bytes]:
    found = (each for each in _STATIC.rglob("*") if each.is_file())
    return {each.relative_to(_STATIC).as_posix(): each.read_bytes() for each in found}


@route("GET", "/", include_in_schema=False)
async def home_page(call: Call) -> HTMLResponse:
    return page("home")


@route("GET", "/rooms/join", response_class=HTMLResponse)
async def join_page(call: Call) -> HTMLResponse:
    """The page behind an invitation link. The token is in the fragment, so opening it uses nothing up."""
    return page("join")


@route("GET", "/rooms/join{rest:path}", include_in_schema=False)
async def escaped_join_page(call: Call, rest: str) -> HTMLResponse:
    """For a link whose # became %23 on its way. `rest` holds the token, which only the page may read."""
    return page("join")


@route("GET", "/rooms/{room}", include_in_schema=False)
async def room_page(call: Call, room: str) -> HTMLResponse:
    return page("room")


@route("GET", "/admin", include_in_schema=False)
async def admin_page(call: Call) -> HTMLResponse:
    return page("admin", origin=call.worker.settings.url)


@route("GET", "/reference", include_in_schema=False)
async def reference_page(call: Call) -> HTMLResponse:
    return page("reference")


@route("GET", "/static/{file:path}", include_in_schema=False)
async def static_file(call: Call, file: str) -> Response:
    if file not in _static_files():
        raise Refusal(Code.NOT_FOUND, "No such file.")
    return Response(_static_files()[file], media_type=_TYPES.get(file.rpartition(".")[2]))
