"""Our entries in an agent's JSON settings: the hooks, whose table three agents share, and the MCP server.

They are known by the module that they run, since the interpreter and RELAY_HOME may have moved.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from relay.agents.adapters import HOOK_TOOL, SERVER
from relay.agents.json_settings import JsonSettings, Keys
from relay.client.errors import RelayError

Hook = Mapping[str, Any]

# What an agent may call without asking its user: the tools that read, and the one that answers.
ALLOWED_TOOLS = (
    "reply",
    "wait",
    "needs",
    "read",
    "threads",
    "tasks",
    "search",
    "members",
    "who",
    "council",
    "round",
    "decisions",
    "brief",
)

_OUR_HOOK = re.compile(r"\s-m\s+relay\.agents\.hook\s")
_BRIDGE = "relay.agents.bridge"


def is_our_hook(hook: object) -> bool:
    if not isinstance(hook, dict):
        return False
    calls_bridge = (hook.get("server"), hook.get("tool")) == (SERVER, HOOK_TOOL)
    return calls_bridge or bool(_OUR_HOOK.search(str(hook.get("command"))))


def _places(settings: JsonSettings, event: str) -> list[tuple[int, int]]:
    """The group and the position in it of each of our hooks."""
    groups = settings.get(["hooks", event])
    return [
        (number, position)
        for number, group in enumerate(groups if isinstance(groups, list) else ())
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for position, hook in enumerate(group["hooks"])
        if is_our_hook(hook)
    ]


def has_hooks(settings: JsonSettings) -> bool:
    return any(_places(settings, event) for event in settings.get(["hooks"], dict))


def hook_line(settings: JsonSettings, event: str) -> str | None:
    """The command of our first hook for this event."""
    places = _places(settings, event)
    return next((settings.get(["hooks", event, n, "hooks", at, "command"]) for n, at in places), None)


def set_hooks(
    settings: JsonSettings, wanted: Mapping[str, Sequence[Hook]], matchers: Mapping[str, str] = {}
) -> None:
    """Make these, by event, our only hooks: `{}` removes all. One that is there keeps its place."""
    for event in {**wanted, **settings.get(["hooks"], dict)}:
        hooks, places = wanted.get(event, ()), _places(settings, event)
        for (number, position), hook in zip(places, hooks, strict=False):
            settings.set(["hooks", event, number, "hooks", position], hook)
        for hook in hooks[len(places) :]:
            matcher = {"matcher": matchers[event]} if event in matchers else {}
            settings.append(["hooks", event], {**matcher, "hooks": [hook]})
        for number, position in reversed(places[len(hooks) :]):
            group: Keys = ["hooks", event, number]
            is_alone = len(settings.get([*group, "hooks"])) == 1
            settings.remove(group if is_alone else [*group, "hooks", position])


def is_our_server(entry: object) -> bool:
    return isinstance(entry, dict) and _BRIDGE in f"{entry.get('command')} {entry.get('args')}"


def server_command(entry: Mapping[str, Any]) -> list[str]:
    arguments = entry.get("args")
    return [str(each) for each in (entry.get("command"), *(arguments if isinstance(arguments, list) else ()))]


def variables(table: object) -> dict[str, str]:
    """Those of an `env` in the settings."""
    return {name: str(value) for name, value in table.items()} if isinstance(table, dict) else {}


def set_server(settings: JsonSettings, keys: Keys, entry: Mapping[str, Any]) -> None:
    """What the user or the agent has added to our entry stays."""
    found = settings.get(keys)
    if found is not None and not is_our_server(found):
        raise RelayError(
            f"{settings.path} already has an MCP server called {keys[-1]}, which `relay connect` did not "
            "add. Remove or rename it, and repeat this."
        )
    settings.set(keys, {**(found or {}), **entry})


def remove_server(settings: JsonSettings, keys: Keys) -> None:
    if is_our_server(settings.get(keys)):
        settings.remove(keys)
