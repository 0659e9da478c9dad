"""The source of types/openapi.d.ts, from the OpenAPI document.

openapi-typescript is no option: it needs TypeScript 5.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any

Schema = Mapping[str, Any]

_PLAIN = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}
_HEAD = "// Do not edit: `uv run python -m tools.generate` writes this from openapi.json.\n"


def source(document: Schema) -> str:
    schemas = document["components"]["schemas"]
    lines = [f"  type {name} = {_type(schema, '  ')};" for name, schema in schemas.items()]
    lines += ["  interface Routes {", *_routes(document), "  }"]
    return "\n".join([_HEAD, "declare namespace Api {", *lines, "}", ""])


def _routes(document: Schema) -> Iterator[str]:
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            query = [each for each in operation.get("parameters", ()) if each["in"] == "query"]
            required = [each["name"] for each in query if each.get("required")]
            fields = {each["name"]: each["schema"] for each in query}
            body = operation.get("requestBody", {})
            answers = [each for status, each in operation["responses"].items() if status.startswith("2")]
            yield f'    "{method.upper()} {path}": {{'
            yield f"      query: {_object(fields, required, ' ' * 6)};"
            yield f"      body: {_json(body)}{' | undefined' if body and not body.get('required') else ''};"
            yield f"      answer: {' | '.join(dict.fromkeys(map(_json, answers)))};"
            yield "    };"


def _json(message: Schema) -> str:
    schema = message.get("content", {}).get("application/json", {}).get("schema")
    return _type(schema, " " * 6) if schema else "undefined"


def _type(schema: Schema, indent: str) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if alternatives := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(dict.fromkeys(_type(each, indent) for each in alternatives))
    if "enum" in schema or "const" in schema:
        return " | ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if "properties" in schema:
        return _object(schema["properties"], schema.get("required", ()), indent)
    if schema.get("type") == "array":
        return f"Array<{_type(schema['items'], indent)}>"
    if schema.get("type") == "object":
        values = schema.get("additionalProperties")
        return f"Record<string, {_type(values, indent) if isinstance(values, Mapping) else 'unknown'}>"
    return _PLAIN.get(schema.get("type", ""), "unknown")


def _object(properties: Mapping[str, Schema], required: Collection[str], indent: str) -> str:
    inner = indent + "  "
    fields = "".join(
        f"{inner}{name}{'' if name in required else '?'}: {_type(schema, inner)};\n"
        for name, schema in properties.items()
    )
    return f"{{\n{fields}{indent}}}" if fields else "Record<string, never>"
