"""How a tool is declared: a function of a `Context` and its arguments, described by its docstring."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar, get_type_hints

from relay.server.access.machines.operations import Machine
from relay.server.mcp.arguments import tidied
from relay.server.mcp.context import Context
from relay.server.mcp.results import Paged, Result, fitted
from relay.server.platform.http.call import Call
from relay.server.platform.shapes import Input, Name, Omittable, parse

# Clients choose by this whether to ask their user first. `reads` changes only the caller's own name and
# marker. `destroys` can erase or end something for good.
Effect = Literal["reads", "adds", "destroys"]
# The names of the arguments that go with each action of a tool.
ByAction = Mapping[str, Sequence[str]]
Function = TypeVar("Function", bound=Callable[[Any, Any], Awaitable[Result | Paged]])


class Everywhere(NamedTuple):
    """What a tool is given in place of a `Context` if its arguments are not `InRoom`."""

    call: Call
    machine: Machine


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
    effect: Effect
    arguments: type[Input]
    function: Callable[[Any, Any], Awaitable[Result | Paged]]

    @cached_property
    def schema(self) -> dict[str, Any]:
        return self.arguments.model_json_schema()

    def listed_schema(self, for_key: bool) -> dict[str, Any]:
        """Every session pays for these tokens. A limit that is left out here is named when it is broken."""
        # A key has one room and one name.
        listed, unused = self.schema["properties"].items(), AsSession.model_fields if for_key else ()
        fields = {name: _outline(field) for name, field in listed if name not in unused}
        return {"type": "object", "properties": fields} | (
            {"required": self.schema["required"]} if "required" in self.schema else {}
        )

    async def run(self, call: Call, machine: Machine, given: Mapping[str, Any]) -> Result:
        arguments = parse(self.arguments, tidied(given, self.schema), "argument")
        if not isinstance(arguments, InRoom):
            return fitted(await self.function(Everywhere(call, machine), arguments))[0]
        context = await Context.take(call, machine, arguments.room, getattr(arguments, "as_name", None))
        if self.effect == "reads" or not isinstance(arguments, AsSession):
            await context.stay()
        result, shown = fitted(await self.function(context, arguments))
        await context.mark(shown)
        return result


class Toolbox:
    def __init__(self) -> None:
        self.tools: list[Tool] = []

    def __call__(self, effect: Effect) -> Callable[[Function], Function]:
        def add(function: Function) -> Function:
            description = " ".join((function.__doc__ or "").split())
            arguments = get_type_hints(function)["arguments"]
            self.tools.append(Tool(function.__name__, description, effect, arguments, function))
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
