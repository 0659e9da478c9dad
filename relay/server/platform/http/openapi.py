"""The OpenAPI document: FastAPI's, corrected to the statuses and errors that the relay really gives."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import TypeAdapter

from relay.server.platform.http.answers import STATUS
from relay.server.platform.http.router import Route
from relay.server.platform.shapes import Error
from relay.shared.errors import Code

_SCHEMAS = "#/components/schemas/"
_EVERY_ROUTE = (413, 500)
_WITH_A_CALLER = (400, 401, 403, 429, 503)
_DESCRIPTION = (
    "`/v1/rooms` is the Rooms protocol that Vis gateways speak. Times are Unix milliseconds. "
    "Bodies are closed, types are not coerced, and success is always 200."
)
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}


def document(routes: Sequence[Route]) -> dict[str, Any]:
    studied = [
        APIRoute(each.path, each.endpoint, methods=each.methods, operation_id=each.name, **each.options)
        for each in routes
    ]
    spec = get_openapi(
        title="Council Relay", version=version("council-relay"), description=_DESCRIPTION, routes=studied
    )
    components = spec["components"]
    schemas = components["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    error = TypeAdapter(Error).json_schema(ref_template=_SCHEMAS + "{model}")
    schemas |= error.pop("$defs") | {"Error": error}
    components["schemas"] = dict(sorted(schemas.items()))
    statuses = sorted({*STATUS.values(), *_EVERY_ROUTE})
    components["responses"] = {f"Error{status}": _error(status) for status in statuses}
    components["securitySchemes"] = {
        "bearer": {"type": "http", "scheme": "bearer", "description": "A machine credential or admin token."},
        "key": {"type": "http", "scheme": "bearer", "description": "A key, which acts as one participant."},
    }
    for route in routes:
        for method in route.methods if route.options.get("include_in_schema", True) else ():
            operation = spec["paths"][route.path][method.lower()]
            operation["responses"].pop("422", None)
            for status in sorted({*_EVERY_ROUTE, *route.errors, *(_WITH_A_CALLER if route.caller else ())}):
                operation["responses"][str(status)] = {"$ref": f"#/components/responses/Error{status}"}
            if route.caller:
                operation["security"] = [{"bearer": []}, *([{"key": []}] if route.recognise_key else [])]
    return spec


def _error(status: int) -> dict[str, Any]:
    codes = [Code.ROOMS_UNAVAILABLE] if status == 500 else [code for code in STATUS if STATUS[code] == status]
    return {
        "description": ", ".join(f"`{code}`" for code in codes),
        "content": {"application/json": {"schema": {"$ref": _SCHEMAS + "Error"}}},
        **({"headers": _RETRY_AFTER} if status in (429, 503) else {}),
    }
