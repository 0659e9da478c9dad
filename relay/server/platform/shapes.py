"""The rules that all request and answer shapes share: closed, strictly typed, with no null for absent."""

import re
from typing import Annotated, Any, ClassVar, Literal, TypeVar, cast

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    ValidationError,
    with_config,
)
from pydantic_core import ErrorDetails
from typing_extensions import TypedDict

from relay.shared.errors import MESSAGE_CHARACTERS, Code, Refusal

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

MAX_INTEGER = 2**53 - 1
BODY_BYTES = 256 * 1024
ID_PATTERN = "[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}"
SECRET_PATTERN = "[A-Za-z0-9_-]{43,128}"

# ECMA-48: colours and cursor moves, links and titles, character sets, shifts, bells and erasures.
_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*(?:[@-~]|\Z)|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])?|[\a\b\x0e\x0f\x7f]"
)


def _not_empty(value: str) -> str:
    if not value:
        raise ValueError("must not be empty")
    return value


def _without_escapes(value: str) -> str:
    return _ESCAPES.sub("", value).replace("\f", "\n").replace("\v", "\n")


def _from_digits(value: str) -> int:
    if not (value.isascii() and value.isdigit() and len(value) <= 32):
        raise ValueError("must be a whole number in plain digits, at most 2^53-1")
    return int(value)


def _without_null(source: Any, handler: Any) -> Any:
    return handler(source)["schema"]


Id = Annotated[str, Field(pattern=f"^{ID_PATTERN}$")]
Secret = Annotated[str, Field(pattern=f"^{SECRET_PATTERN}$")]
Name = Annotated[str, Field(min_length=1, max_length=80, pattern=r"^[^\u0000-\u001f\u007f]+$")]
Natural = Annotated[int, Field(ge=0, le=MAX_INTEGER)]
EntryId = Annotated[int, Field(ge=1, le=MAX_INTEGER)]

# `min_length` would refuse a lone surrogate here, before the checks that the protocol puts first.
Text = Annotated[str, AfterValidator(_not_empty), Field(json_schema_extra={"minLength": 1})]

# What a participant wrote, which may be a terminal's output. The protocol's own text is never changed.
Prose = Annotated[Text, AfterValidator(_without_escapes)]

# A field that may be left out, and is then None, but may not be null.
Omittable = Annotated[T | None, GetPydanticSchema(_without_null)]

# A number in a path, query or header.
Digits = Annotated[T, BeforeValidator(_from_digits)]


class Input(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", hide_input_in_errors=True)
    # Advice for one whose body is too large to be read.
    if_too_large: ClassVar[str] = ""


@with_config(extra="forbid")
class Answer(TypedDict):
    pass


class Ok(Answer):
    ok: Literal[True]


class ErrorDetail(Answer):
    code: Code
    message: Annotated[str, Field(max_length=MESSAGE_CHARACTERS)]


class Error(Answer):
    error: ErrorDetail


OK: Ok = {"ok": True}

_FIELD_NAME = re.compile("[a-z_]{1,24}")

# A value of the right type that is out of bounds was typed by a person, who never saw the field's name.
_BOUNDS = {
    "greater_than_equal": "must be at least {ge:,}",
    "less_than_equal": "must be at most {le:,}",
    "string_too_short": "must not be empty",
    "string_too_long": "can have at most {max_length:,} characters",
    "string_pattern_mismatch": "has a character that it cannot hold, such as a tab",
    "too_short": "must have at least {min_length:,}",
    "too_long": "can have at most {max_length:,}",
    "value_error": "{error}",
}
_IN_WORDS = {
    "about": "The description",
    "after_seconds": "The delay, in seconds,",
    "attachments": "The list of files",
    "content": "The text",
    "deadline_seconds": "The deadline, in seconds,",
    "decision": "The decision",
    "dissent": "The dissent",
    "done_when": "The test of when it is done",
    "expires_in_seconds": "Its lifetime, in seconds,",
    "files": "The list of files",
    "label": "The label",
    "lens": "A lens",
    "max_bytes": "The storage limit",
    "max_machines": "The limit on machines",
    "max_revisits": "The number of revisits",
    "max_rooms": "The limit on rooms",
    "max_uses": "The number of uses",
    "max_words": "The word limit",
    "machine_name": "The machine's name",
    "members": "The list of members",
    "name": "The name",
    "ping_budget": "The ping budget",
    "q": "The search",
    "reason": "The reason",
    "retention_days": "The retention, in days,",
    "title": "The title",
    "to": "The list of recipients",
    "url": "The address",
}


def _in_words(error: ErrorDetails) -> str | None:
    path, kind, facts = error["loc"], error["type"], error.get("ctx", {})
    if kind == "value_error" and not path:
        rule = str(facts["error"])
        return f"{rule[0].upper()}{rule[1:]}."
    # Pydantic counts a text that has a validator as it does a list.
    kind = f"string_{kind}" if facts.get("field_type") == "Value" else kind
    subject = _IN_WORDS.get(str(path[-1])) if path else None
    return f"{subject} {_BOUNDS[kind].format_map(facts)}." if subject and kind in _BOUNDS else None


def parse(shape: type[M], value: object, where: str) -> M:
    try:
        return cast(M, shape.__pydantic_validator__.validate_python(value))
    except ValidationError as failure:
        error = failure.errors(include_url=False, include_input=False)[0]
    path, rule = error["loc"], error["msg"].removeprefix("Value error, ")
    if where != "argument" and (words := _in_words(error)):
        raise Refusal(Code.INVALID_REQUEST, words)
    if error["type"] in ("model_type", "dict_type"):
        rule = "must be a JSON object"
    elif error["type"] == "enum" and len(rule) > MESSAGE_CHARACTERS - 40:
        rule = "is none of the values that the API reference lists"
    elif error["type"] == "extra_forbidden":
        rule = "unknown field"
    # The sender chose an unknown field's name, so it is repeated only if it cannot be a secret or content.
    field = ".".join(str(part) for part in path if isinstance(part, int) or _FIELD_NAME.fullmatch(part))
    raise Refusal(Code.INVALID_REQUEST, f"{f'{where} {field}'.strip()}: {rule}")
