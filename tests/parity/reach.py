"""The actions that the server has, and those that each client reaches, found from the thing itself."""

import ast
import inspect
import re
from collections.abc import Iterable
from contextlib import suppress
from enum import EnumType
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin
from unittest.mock import patch

import typer

import relay.server.console
from relay.cli.main import app
from relay.client import Entry, Participant
from relay.client.connection import Connection
from relay.client.files import Attach
from relay.server.app import routes
from relay.server.mcp.sdk import TOOLS

# Every write that the relay adds to the protocol, but for those of admins alone.
ACTIONS = {
    route.operation_id: route
    for route in routes()
    if route.methods != {"GET"} and re.match("/relay/v1/(?!admin/)", route.path)
}


@cache
def _mentions(code):
    """Each name in the source of a function or class, with what it means there, if that is a global."""
    scope, found = vars(inspect.getmodule(code)), {}
    nodes = [*ast.walk(ast.parse(inspect.getsource(code)))]
    for node in (each for each in nodes if isinstance(each, ast.ImportFrom)):
        scope = vars(import_module(node.module)) | scope
    for node in (each for each in nodes if isinstance(each, ast.Name | ast.Attribute)):
        first, *rest = (name := ast.unparse(node)).split(".")
        found[name] = scope.get(first)
        for part in rest:
            found[name] = getattr(found[name], part, None) if inspect.ismodule(found[name]) else None
    return found


def _is_code_in(package, value):
    # A set of choices calls nothing, and may have no source.
    if isinstance(value, EnumType):
        return False
    return (inspect.isfunction(value) or inspect.isclass(value)) and value.__module__.startswith(package)


def _followed(starts, package):
    """What these functions mention, and so on through all that they use of `package`."""
    left, seen, found = [*starts], set(), []
    while left:
        if (code := inspect.unwrap(left.pop())) not in seen:
            seen.add(code)
            found += _mentions(code).items()
            left += [each for each in _mentions(code).values() if _is_code_in(package, each)]
    return found


def by_mcp():
    """A tool calls no route, but the operations that the route calls."""
    used = [value for _, value in _followed([each.function for each in TOOLS.values()], "relay.server.mcp")]

    def is_reached(route):
        called = filter(inspect.iscoroutinefunction, _mentions(route.endpoint).values())
        # Views and extras only shape the answer, as a tool does for itself.
        shaping = (".view", ".participants.extras", ".participants.callers")
        operations = [each for each in called if not each.__module__.endswith(shaping)]
        return operations and all(each in used for each in operations)

    return {name for name, route in ACTIONS.items() if is_reached(route)}


def _example(parameter, flag, given):
    hint = parameter.annotation
    if hint is bool:
        return flag
    for kind, value in given.items():
        if kind in (hint, *get_args(hint)):
            return value
    if parameter.default is not parameter.empty:
        return parameter.default
    return get_args(hint)[0] if get_origin(hint) is Literal else 10**9 if hint is int else "nobody"


def by_python_method(link, home, file, entry_id):
    """Call every public method, with its flags off and on, and note what it sends. Most then fail."""
    reached, exchange = {}, Connection._exchange

    def note(name, call):
        def spy(connection, method, path, *rest):
            fitting = (each for each in ACTIONS.values() if method in each.methods)
            sent = {each.operation_id for each in fitting if each.path_regex.match(path.partition("?")[0])}
            reached.setdefault(name, set()).update(sent)
            return exchange(connection, method, path, *rest)

        with patch.object(Connection, "_exchange", spy), suppress(Exception):
            call()

    note("Participant.join", lambda: Participant.join(link, "caller", home=home))
    me = Participant.load(home=home)
    parts = {name: part for name, part in vars(me).items() if name[0] != "_" and hasattr(part, "_calls")}
    given = {Attach: [file], Iterable[Entry]: [me.room.entry(entry_id)]}
    for owner, part in (parts | {"me": me}).items():
        for name, function in vars(type(part)).items():
            if inspect.isfunction(function) and name[0] != "_" and name not in ("abort", "leave"):
                method = getattr(part, name)
                for flag in (False, True):
                    wanted = inspect.signature(method).parameters.values()
                    arguments = {each.name: _example(each, flag, given) for each in wanted}
                    note(f"{owner}.{name}", lambda: method(**arguments))  # noqa: B023
    device_link, second = me.keys.device_link().link, home.with_name("device")
    note("Participant.join", lambda: Participant.join(device_link, home=second))
    note("me.leave", Participant.load(home=second).leave)
    note("me.leave", me.leave)
    return reached


def _commands(command):
    yield from [command.callback] if command.callback else []
    for name in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from _commands(command.get_command(None, name))


def by_command_line(python_methods):
    """A command reaches what the client's methods do that it calls."""
    names = {name for name, _ in _followed(_commands(typer.main.get_command(app)), "relay.cli")}
    names = {re.sub(r"^chosen\(.*?\)", "me", name) for name in names}
    called = [each for each in python_methods if each in names or f"me.{each}" in names]
    return {action for each in called for action in python_methods[each]}


_TEXT = r"""(`[^`]*`|"[^"]*"|\w+)"""
_CALL = re.compile(rf"""\b(?:(post|put|patch|delete)\(|send\("(\w+)",)\s*{_TEXT}""")
_PATH = re.compile(r"""const (\w+) = (?:\(.*\) => )?[`"]((?:/|\$\{room\.own).*)[`"];""")


def _console_calls(source):
    """Each as a method and a pattern. What is filled in is a route's parameter, or a word of that file."""
    paths = dict(_PATH.findall(source)) | {"room.own": "/participants/${id}"}
    blank = "(?:" + "|".join([r"\{\w+\}", *re.findall(r'"([a-z-]+)"', source)]) + ")"
    for verb, method, text in _CALL.findall(source):
        path = text[1:-1] if text[0] in '`"' else paths.get(text, "")
        for name, value in paths.items():
            path = re.sub(rf"\$\{{{name}(\(\w*\))?\}}", value, path)
        pattern = blank.join(map(re.escape, re.split(r"\$\{.*?\}", path)))
        yield method or verb.upper(), rf"(?:/relay/v1/rooms/\{{room_id\}})?{pattern}"


def by_console():
    scripts = (Path(relay.server.console.__file__).parent / "static").glob("*/*.js")
    scripts = [each for each in scripts if each.parent.name != "admin"]
    calls = [call for each in scripts for call in _console_calls(each.read_text())]
    return {
        name
        for name, route in ACTIONS.items()
        if any(method in route.methods and re.fullmatch(pattern, route.path) for method, pattern in calls)
    }
