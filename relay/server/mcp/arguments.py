"""Arguments as models really send them, made into what they mean. What is still wrong is refused later."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

_NOTHING = ("", "null", "none")
_TRUTHS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


def tidied(given: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    fields, required = schema["properties"], schema.get("required", ())
    meant = {name: _meant(value, fields.get(name, {})) for name, value in given.items()}
    none = {
        name
        for name in fields
        if name not in required and _means_none(given.get(name), meant.get(name), fields[name])
    }
    return {name: value for name, value in meant.items() if value is not None and name not in none}


def _means_none(given: Any, meant: Any, field: Mapping[str, Any]) -> bool:
    """Zero, and the word none, mean that only where they cannot mean themselves."""
    if isinstance(given, str) and given.strip().lower() in (
        ("",) if field.get("type") == "string" else _NOTHING
    ):
        return True
    if field.get("type") in ("string", "array"):
        return bool(given == 0)
    return bool(meant == 0 and field.get("minimum", 0) > 0)


def _meant(value: Any, field: Mapping[str, Any]) -> Any:
    match field.get("type"), value:
        case "integer", str():
            with suppress(ValueError):
                return _meant(json.loads(value.strip().removeprefix("#")[:40]), {"type": "number"})
        case "integer" | "number", float() if value.is_integer():
            return int(value)
        case "boolean", str() | int():
            return _TRUTHS.get(str(value).strip().lower(), value)
        case "string", str() if "enum" in field:
            return value.strip().lower()
        case "string", int() | float() if not isinstance(value, bool):
            return str(value)
        case "array", str() if value.strip():
            with suppress(ValueError, RecursionError):
                if isinstance(listed := json.loads(value), list):
                    return _meant(listed, field)
            return [_meant(value, field["items"])]
        case "array", int() if field["items"].get("type") == "integer":
            return [value]
        case "array", list():
            return [_meant(each, field["items"]) for each in value if each not in ("", None)]
    return value
