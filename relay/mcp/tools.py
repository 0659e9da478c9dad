"""How a tool is declared: a function of a `Context` and its arguments, described by its docstring."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, get_type_hints

from relay.http.call import Call
from relay.machines.operations import Machine
from relay.mcp.arguments import tidied
from relay.mcp.context import Context
from relay.shapes import Input, Name, Omittable, parse

Result = dict[str, Any]
# The names of the arguments that go with each action of a tool.
ByAction = Mapping[str, Sequence[str]]
Function = TypeVar("Function", bound=Callable[[Any, Any], Awaitable[Result]])


class Everywhere(NamedTuple):
    """What a tool is given in place of a `Context` if its arguments are not `InRoom`."""

    call: Call
    machine: Machine


class Image(NamedTuple):
    """As a result's `image`, it is given to the model to see."""

    media_type: str
    data: bytes


class InRoom(Input):
    room: Omittable[Name] = None


class AsSession(InRoom):
    as_name: Omittable[Name] = None


def _outline(field: Mapping[str, Any]) -> dict[str, Any]:
    outline = {key: field[key] for key in ("type", "enum") if key in field}
    if "items" in field:
        outline["items"] = _outline(field["items"])
    return outline | ({"default": True} if field.get("default") is True else {})


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    read_only: bool
    arguments: type[Input]
    function: Callable[[Any, Any], Awaitable[Result]]

    @cached_property
    def schema(self) -> dict[str, Any]:
        return self.arguments.model_json_schema()

    @property
    def listed_schema(self) -> dict[str, Any]:
        """Every session pays for these tokens. A limit that is left out here is named when it is broken."""
        fields = {name: _outline(field) for name, field in self.schema["properties"].items()}
        return {"type": "object", "properties": fields} | (
            {"required": self.schema["required"]} if "required" in self.schema else {}
        )

    async def run(self, call: Call, machine: Machine, given: Mapping[str, Any]) -> Result:
        arguments = parse(self.arguments, tidied(given, self.schema), "argument")
        if not isinstance(arguments, InRoom):
            return await self.function(Everywhere(call, machine), arguments)
        context = await Context.take(call, machine, arguments.room, getattr(arguments, "as_name", None))
        if self.read_only or not isinstance(arguments, AsSession):
            await context.stay()
        return await self.function(context, arguments)


class Toolbox:
    def __init__(self) -> None:
        self.tools: list[Tool] = []

    def __call__(self, *, read_only: bool = False) -> Callable[[Function], Function]:
        def add(function: Function) -> Function:
            description = " ".join((function.__doc__ or "").split())
            arguments = get_type_hints(function)["arguments"]
            self.tools.append(Tool(function.__name__, description, read_only, arguments, function))
            return function

        return add


Query = TypeVar("Query", bound=Input)


def query(shape: type[Query], **values: object) -> Query:
    """The shape that a route would parse from its query string."""
    return parse(shape, {name: str(value) for name, value in values.items() if value is not None}, "argument")


def shaped(shape: type[Query], arguments: Input, **fields: object) -> Query:
    """The shape that a route would parse from its body."""
    given = arguments.model_dump(include=set(shape.model_fields)) | fields
    return parse(shape, {name: value for name, value in given.items() if value is not None}, "argument")


def check_action(arguments: Input, action: str, needs: ByAction, may_take: ByAction | None = None) -> None:
    """Another action's argument is refused, so that nobody believes that it took effect."""
    tables = (needs, may_take or {})
    for name in (name for table in tables for names in table.values() for name in names):
        value = getattr(arguments, name)
        if value is None and name in needs.get(action, ()):
            raise ValueError(f"the action {action} needs {name}")
        if value and not any(name in t.get(action, ()) for t in tables):
            raise ValueError(f"the action {action} takes no {name}")
