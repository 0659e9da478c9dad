"""Where Copilot CLI keeps its hooks and MCP servers.

A project's own are shared with the team, so ours go in the user's, and serve every connected folder.
"""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from relay.agents import repository, settings_entries, shell, worktrees
from relay.agents.adapters import SERVER, Change, Installed, Launch
from relay.agents.copilot.hooks import MOMENTS
from relay.agents.json_settings import JsonSettings
from relay.agents.settings_text import text_of

PROGRAM = "copilot"
CAN_WAKE = True
WAKE_WARNING = (
    "Waking needs Copilot CLI's extensions on. It then also runs your own, and those in .github/extensions "
    "of any project that you trust. --no-wake, in each folder that wakes, undoes this."
)

_HOOKS = "hooks/council-relay.json"
_EXTENSION = "extensions/council-relay/extension.mjs"
_HOOK_SECONDS = 10
_ASKING_SECONDS = 60
_SERVER = ("mcpServers", SERVER)
_APPROVALS = [
    {"kind": "mcp", "serverName": SERVER, "toolName": tool} for tool in settings_entries.ALLOWED_TOOLS
]
_EXTENSIONS_ON = ("enabledFeatureFlags", "EXTENSIONS")
_TURNED_ON = "// It also turned extensions on in settings.json, which --no-wake or --remove undoes.\n"
# The first that sets a value decides, and the user's own come last.
_PROJECT_SETTINGS = (
    ".github/copilot/settings.local.json",
    ".github/copilot/settings.json",
    ".claude/settings.local.json",
    ".claude/settings.json",
)


def own(name: str) -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot").absolute() / name


def _hook(command: list[str]) -> dict[str, Any]:
    lines = {"bash": shlex.join(command), "powershell": shell.powershell_line(command)}
    return {"type": "command", **lines, "timeoutSec": _HOOK_SECONDS}


def _approvals(folder: Path) -> tuple[JsonSettings, list[str]]:
    """Where it saves what its user allows, for a repository and all its worktrees."""
    keys = ["locations", str(repository.root(folder)), "tool_approvals"]
    return JsonSettings(own("permissions-config.json")), keys


def connected(folder: Path, launch: Launch, wake: bool) -> list[Change]:
    hooks = {event: [_hook([*launch.hook, moment])] for event, moment in MOMENTS.items()}
    servers = JsonSettings(own("mcp-config.json"))
    program, *arguments = launch.bridge
    tools = servers.get([*_SERVER, "tools"], list) or ["*"]
    settings_entries.set_server(
        servers, _SERVER, {"type": "stdio", "command": program, "args": arguments, "tools": tools}
    )
    permissions, keys = _approvals(folder)
    for each in _APPROVALS:
        if each not in permissions.get(keys, list):
            permissions.append(keys, each)
    return [
        Change(own(_HOOKS), json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"),
        servers.change(),
        permissions.change(),
    ]


def _has_turned_extensions_on() -> bool:
    return _TURNED_ON in (text_of(own(_EXTENSION)) or "")


def waking(launch: Launch, wanted: bool) -> list[Change]:
    """The extension runs in every folder, but wakes nobody who did not ask for that."""
    if not (wanted or own(_EXTENSION).exists()):
        return []
    settings = JsonSettings(own("settings.json"))
    if not wanted:
        if _has_turned_extensions_on() and settings.get(_EXTENSIONS_ON) is True:
            settings.remove(_EXTENSIONS_ON)
        return [settings.change(), Change(own(_EXTENSION), None)]
    if is_unset := settings.get(_EXTENSIONS_ON) is None:
        settings.set(_EXTENSIONS_ON, True)
    heading = "// Written by `relay connect copilot --wake`. The next one overwrites any edit.\n"
    heading += _TURNED_ON * (is_unset or _has_turned_extensions_on())
    code = files(__package__).joinpath("extension.mjs").read_text(encoding="utf-8")
    return [
        Change(own(_EXTENSION), f"{heading}const HOOK = {json.dumps(launch.hook)};\n\n{code}"),
        settings.change(),
    ]


def removed(folder: Path, elsewhere: list[Path]) -> list[Change]:
    permissions, keys = _approvals(folder)
    if own(_HOOKS).exists() and not repository.is_shared_with(folder, elsewhere):
        for at, each in reversed([*enumerate(permissions.get(keys, list))]):
            if each in _APPROVALS:
                permissions.remove([*keys, at])
    if elsewhere:
        return [permissions.change()]
    settings_entries.remove_server(servers := JsonSettings(own("mcp-config.json")), _SERVER)
    return [permissions.change(), servers.change(), Change(own(_HOOKS), None)]


def installed(folder: Path) -> Installed | None:
    field = "powershell" if shell.IS_POWERSHELL else "bash"
    line = JsonSettings(own(_HOOKS)).get(["hooks", "agentStop", 0, field])
    server = JsonSettings(own("mcp-config.json")).get(_SERVER)
    if not (line and settings_entries.is_our_server(server)):
        return None
    return Installed(shell.running(line, "bash"), settings_entries.server_command(server))


def problems(folder: Path) -> list[str]:
    top = worktrees.top(folder) or folder
    layers = map(JsonSettings, [*(top / name for name in _PROJECT_SETTINGS), own("settings.json")])
    deciding = next((each for each in layers if each.get(["disableAllHooks"]) is not None), None)
    if deciding and deciding.get(["disableAllHooks"]) is True:
        return [f"Hooks are turned off. Remove disableAllHooks from {deciding.path}."]
    if own(_EXTENSION).exists() and JsonSettings(own("settings.json")).get(_EXTENSIONS_ON) is not True:
        return [_cannot_be_woken()]
    return []


def _cannot_be_woken() -> str:
    return (
        f"Copilot CLI cannot be woken. In {own('settings.json')}, set {'.'.join(_EXTENSIONS_ON)} to "
        "true, and mend any value of the wrong type, for which it ignores the whole file."
    )


def refusals(folder: Path) -> list[str]:
    return list(_refusals(program, folder)) if (program := shutil.which(PROGRAM)) else []


def _refusals(program: str, folder: Path) -> Iterator[str]:
    def asked(*words: str) -> Any:
        done = subprocess.run(
            [program, *words, "--json"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ASKING_SECONDS,
            check=True,
        )
        return json.loads(done.stdout)

    try:
        server = asked("mcp", "list")["mcpServers"].get(SERVER)
        is_wakeable = not own(_EXTENSION).exists() or _has_extensions(asked("config", "--list"))
    except (OSError, ValueError, KeyError, subprocess.SubprocessError):
        yield "Copilot CLI cannot list its settings. Run `copilot mcp list` to see why, or update it."
        return
    if server is None:
        yield f"Copilot CLI does not accept the MCP server {SERVER}. Mend {own('mcp-config.json')}."
    elif not settings_entries.is_our_server(server):
        yield f"Another MCP server called {SERVER} hides ours. Remove it from .mcp.json or .github/mcp.json."
    elif not server.get("enabled", True):
        yield f"The MCP server is turned off. Run `copilot mcp enable {SERVER}`."
    if not is_wakeable:
        yield _cannot_be_woken()


def _has_extensions(accepted: dict[str, Any]) -> bool:
    return accepted.get("enabledFeatureFlags", {}).get("EXTENSIONS") is True
