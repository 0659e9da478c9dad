"""OpenCode 2 on call. Nearly all that it can do is a plugin of its own, and those that act are left out."""

import json
from pathlib import Path
from typing import Any

from relay.agents.opencode import on_call
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation, NotReadOnly, inspected
from relay.shared.errors import CommandError

# The background service has neither our variables nor an end.
_ALONE = "--standalone"
_LEFT_OUT = (
    "browser",
    "config.compatibility",
    "config.formatter",
    "config.mcp",
    "config.reference",
    "config.skill",
    "goal",
    # It runs Claude Code, which our rules do not hold.
    "provider.claude-agent",
    "tool.*",
    "tools",
    "tools.*",
    "vcs.*",
)
# In order, so the last that matches wins.
_PLUGINS = [
    *(f"-opencode.{each}" for each in _LEFT_OUT),
    *(f"opencode.tool.{each}" for each in (*on_call.TOOLS, "input.repair")),
]
# For the plugins that are not its own. One that is only left out would still be imported.
_NO_IMPORTS = {"action": "plugin.use", "resource": "*", "effect": "deny"}


def _allowing(action: str, patterns: list[str]) -> list[dict[str, str]]:
    return [{"action": action, "resource": each, "effect": "allow"} for each in patterns]


def _check_ours_hold(program: str, agent: str, variables: dict[str, str], copy: Copy | None) -> None:
    """It skips settings that it does not understand, and anyone else's policy outranks ours."""
    try:
        sources = json.loads(inspected([program, "api", "config.get", _ALONE], variables, copy))
        documents = [(each.get("path"), each["info"]) for each in sources if each["type"] == "document"]
        ours = next(at for at, (_, info) in enumerate(documents) if agent in info.get("agents", {}))
        if documents[ours][1]["plugins"] != _PLUGINS or documents[ours][1]["policies"] != [_NO_IMPORTS]:
            raise ValueError
        for at, (path, info) in enumerate(documents):
            policies = [(each["action"], each["effect"]) for each in info.get("policies", [])]
            if ("plugin.use", "allow") in policies or (at > ours and info.get("plugins")):
                raise NotReadOnly(f"{path or 'Your organization'} has OpenCode load plugins whatever we say.")
    except (ValueError, TypeError, LookupError, AttributeError, StopIteration):
        raise NotReadOnly("This OpenCode does not show that it takes our read-only settings.") from None


def _read_only(command: list[str], files: Path | None, copy: Copy | None) -> Invocation:
    agent = on_call.new_agent()
    rules = [
        {"action": "*", "resource": "*", "effect": "deny"},
        *(rule for tool in on_call.TOOLS for rule in _allowing(tool, ["*"])),
        *_allowing("external_directory", on_call.readable(files, copy)),
    ]
    ours: dict[str, Any] = {
        "agents": {agent: {"mode": "primary", "permissions": rules}},
        "plugins": _PLUGINS,
        "policies": [_NO_IMPORTS],
        "share": "disabled",
        "snapshots": False,
        "instructions": on_call.instructions(copy),
    }
    settings = on_call.owners_settings() | ours
    variables = on_call.NO_PROJECT_SETTINGS | {on_call.SETTINGS: json.dumps(settings)}
    _check_ours_hold(command[0], agent, variables, copy)
    return Invocation([*command, f"--agent={agent}"], variables)


def _writing(command: list[str], files: Path | None) -> Invocation:
    if not files:
        return Invocation(command)
    settings = on_call.owners_settings(CommandError)
    reading = _allowing("external_directory", on_call.readable(files, None))
    settings["permissions"] = [*settings.get("permissions", []), *reading]
    return Invocation(command, {on_call.SETTINGS: json.dumps(settings)})


def invocation(
    command: list[str], conversation: str | None, allow_writes: bool, files: Path | None, copy: Copy | None
) -> Invocation:
    command = [*command, _ALONE]
    turn = _writing(command, files) if allow_writes else _read_only(command, files, copy)
    if conversation:
        # It would start a lost session anew, and answer without the thread. This fails in its place.
        finding = [command[0], "api", "session.get", _ALONE, f"--param=sessionID={conversation}"]
        try:
            inspected(finding, turn.variables, copy)
        except NotReadOnly:
            return Invocation(finding, turn.variables)
    return turn
