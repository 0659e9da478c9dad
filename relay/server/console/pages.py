"""The console's pages and files. None holds anything of a room or tenant, so all are public."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse, Response

from relay.server.console import static_files
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.shared.errors import Code, Refusal

route = Router("", "Pages")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

_templates = Environment(
    loader=PackageLoader("relay.server.console"), autoescape=True, undefined=StrictUndefined
)
_templates.globals["static"] = lambda name: static_files.named(name).address


def page(name: str, **values: object) -> HTMLResponse:
    html = _templates.get_template(f"{name}.html").render(page=name, **values)
    return HTMLResponse(html, headers={"content-security-policy": _POLICY})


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
    if (found := static_files.at(file)) is None:
        raise Refusal(Code.NOT_FOUND, "No such file.")
    headers = {"cache-control": "public, max-age=31536000, immutable", "vary": "Accept-Encoding"}
    if b"gzip" not in call.list_header(b"accept-encoding").replace(b" ", b"").split(b","):
        return Response(found.content, headers=headers, media_type=found.media_type)
    return Response(
        found.gzipped, headers=headers | {"content-encoding": "gzip"}, media_type=found.media_type
    )
