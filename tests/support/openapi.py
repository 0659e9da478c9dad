"""Whether an answer is one that openapi.json describes: its status, its content type and its body.

With OPENAPI_REPORT=FILE in the environment, each mismatch is added to that file and fails no test.
"""

import json
import os
import re
from functools import cache
from pathlib import Path

import jsonschema_rs

from tests.support.project import PROJECT

# The protocol's own paths are not rooms.
_ROOM = "(?!(?:machines?|join)(?:/|$))[^/]+"


def check_described(method, path, status, content_type, content):
    """`content` is None for a body that was not read whole."""
    __tracebackhide__ = True
    if mismatch := _mismatch(method, path, status, content_type.partition(";")[0], content):
        if report := os.environ.get("OPENAPI_REPORT"):
            with Path(report).open("a", encoding="utf-8") as file:
                print(mismatch, os.environ.get("PYTEST_CURRENT_TEST"), sep="\t", file=file)
        else:
            raise AssertionError(f"{mismatch}. Mend the route, then run `uv run python -m tools.generate`.")


def _mismatch(method, path, status, media_type, content):
    template = next((each for pattern, each in _templates(method) if pattern.fullmatch(path)), None)
    if template is None:
        is_served = status < 400 and method not in ("OPTIONS", "HEAD") and path.startswith("/relay/v1")
        return f"{method} {path} answered {status}, but is not in openapi.json" if is_served else None
    where = f"{method} {template} answered {status}"
    validators = _validators(method, template, status)
    if validators is None:
        return f"{where}, which openapi.json does not list"
    if media_type not in validators:
        return f"{where} as {media_type!r}, where openapi.json has {', '.join(validators)}"
    if media_type == "application/json" and content is not None:
        for error in validators[media_type].iter_errors(json.loads(content)):
            return f"{where}, against openapi.json at {error.instance_path}: {error.message[:300]}"
    return None


@cache
def _document():
    return json.loads((PROJECT / "openapi.json").read_bytes())


@cache
def _templates(method):
    paths = _document()["paths"]
    # A fixed word comes before a parameter in its place.
    found = sorted(
        (each for each in paths if method.lower() in paths[each]), key=lambda each: each.count("{")
    )
    patterns = (re.sub(r"\{\w+\}", "[^/]+", each.replace("{room_id}", _ROOM)) + "/*" for each in found)
    return list(zip(map(re.compile, patterns), found, strict=True))


@cache
def _validators(method, template, status):
    """One for each media type, or None if the status is not described."""
    answer = _document()["paths"][template][method.lower()]["responses"].get(str(status))
    if answer is None:
        return None
    if "$ref" in answer:
        answer = _document()["components"]["responses"][answer["$ref"].rpartition("/")[2]]
    return {kind: _validator(json.dumps(body.get("schema", {}))) for kind, body in answer["content"].items()}


@cache
def _validator(schema):
    return jsonschema_rs.Draft202012Validator(json.loads(schema) | {"components": _document()["components"]})
