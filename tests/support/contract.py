"""What must be true of every answer, taken from the published schema and openapi.json."""

import json
import re

from blockether.vis._contracts import schema, validate

from tests.support.openapi import check_described

OPERATIONS = schema("rooms")["x-vis-http"]
LIMITS = schema("rooms")["x-vis-limits"]
REQUIRED_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Access-Control-Allow-Origin": "*",
}
_PATTERNS = [(re.compile(re.sub(r"\{\w+\}", "[^/]+", op["path"]) + "/*"), op) for op in OPERATIONS]


def find_operation(method, path):
    """The published operation that a request is for, or `None`."""
    return next((op for pattern, op in _PATTERNS if op["method"] == method and pattern.fullmatch(path)), None)


def check_answer(response, *, is_current=True):
    """Fail unless an answer keeps the protocol and, if it is from today's relay, openapi.json."""
    method, path, status = response.request.method, response.request.url.path, response.status_code
    if is_current:
        content_type = response.headers.get("Content-Type", "")
        content = response.content if content_type.startswith("application/json") else None
        check_described(method, path, status, content_type, content)
    if not path.startswith(("/v1/rooms", "/relay/v1")):
        return
    where = f"{method} {path} answered {status}"
    for name, value in REQUIRED_HEADERS.items():
        assert response.headers.get(name) == value, f"{where} without {name}: {value}"
    if method == "OPTIONS":
        assert status == 204, where
    elif method == "HEAD":
        assert not response.content, where
    elif status >= 400:
        assert status not in (405, 422), where
        validate("rooms", "error", _body(response, where))
    elif path.startswith("/v1/rooms"):
        operation = find_operation(method, path)
        assert status == 200, where
        assert operation, f"{where}, but is no published operation"
        validate("rooms", operation["response"], _body(response, where))


def _body(response, where):
    assert response.headers.get("Content-Type", "").startswith("application/json"), f"{where}, not in JSON"
    assert len(response.content) <= LIMITS["response_bytes"], f"{where} with {len(response.content)} bytes"
    return json.loads(response.content.decode("utf-8"))
