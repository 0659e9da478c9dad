"""Where Claude Code keeps its hooks and MCP servers. Neither file is one that a team shares."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from relay.agents import repository, settings_entries, shell, worktrees
from relay.agents.adapters import HOOK_TOOL, SERVER, Change, FirstStart, Installed, Launch
from relay.agents.claude import state_lock, verdict
from relay.agents.claude.hooks import IDLE_FLAG, MOMENTS
from relay.agents.json_settings import JsonSettings

PROGRAM = "claude"
CAN_WAKE = True
READS_MAIN_CHECKOUT = True

_LOCAL = ".claude/settings.local.json"
_HOOK_SECONDS = 10
_IDLE_SECONDS = 7 * 86_400
# It starts no process. The other hooks must also work while the MCP server is starting, or is gone.
_HOOK_IN_BRIDGE: dict[str, Any] = {
    "type": "mcp_tool",
    "server": SERVER,
    "tool": HOOK_TOOL,
    "input": {name: f"${{{name}}}" for name in ("hook_event_name", "session_id", "agent_id", "cwd")},
    "timeout": _HOOK_SECONDS,
}
_ALLOW = ("permissions", "allow")
_RULES = [f"mcp__{SERVER}__{tool}" for tool in settings_entries.ALLOWED_TOOLS]
_COVERING_REPLY = ("mcp__*", f"mcp__{SERVER}", f"mcp__{SERVER}__*", f"mcp__{SERVER}__reply")
_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}


def _local(folder: Path) -> JsonSettings:
    return JsonSettings(folder / _LOCAL)


def _locals(folder: Path) -> list[JsonSettings]:
    """It reads that of the folder that it starts in, and that of the main checkout's top."""
    return [_local(each) for each in dict.fromkeys([folder, repository.root(folder)])]


def is_read_below(folder: Path) -> bool:
    return worktrees.top(folder) == folder == repository.root(folder)


def _layers(folder: Path) -> list[JsonSettings]:
    """The first that sets a value decides."""
    managed = Path(_MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")) / "managed-settings.json"
    own = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "settings.json"
    shared = folder / ".claude/settings.json"
    return [JsonSettings(managed), *_locals(folder), JsonSettings(shared), JsonSettings(own)]


def _state_file() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"


def _state() -> JsonSettings:
    return JsonSettings(_state_file())


def locked() -> AbstractContextManager[None]:
    return state_lock.held(_state_file())


def _server(folder: Path) -> list[str]:
    return ["projects", repository.root(folder).as_posix(), "mcpServers", SERVER]


def connected(folder: Path, launch: Launch, wake: bool) -> list[Change]:
    local, state = _local(folder), _state()
    # The first time, a rule that the user has too is repeated, so that removing ours leaves theirs.
    present = local.get(_ALLOW, list) if settings_entries.has_hooks(local) else []
    hook = {"type": "command", "command": shell.line(launch.hook), "timeout": _HOOK_SECONDS}
    if shell.IS_POWERSHELL:
        hook["shell"] = "powershell"  # It would take Git Bash, wherever that is installed.
    hooks = {event: [hook] for event in MOMENTS}
    # A command that is there works as well, so it is not made out of date.
    if not settings_entries.hook_line(local, "PostToolBatch"):
        hooks["PostToolBatch"] = [_HOOK_IN_BRIDGE]
    if wake:
        command = shell.line([*launch.hook, IDLE_FLAG])
        for event in ("SessionStart", "Stop"):
            hooks[event].append(hook | {"command": command, "timeout": _IDLE_SECONDS, "asyncRewake": True})
    settings_entries.set_hooks(local, hooks)
    for rule in _RULES:
        if rule not in present:
            local.append(_ALLOW, rule)
    program, *arguments = launch.bridge
    settings_entries.set_server(
        state, _server(folder), {"type": "stdio", "command": program, "args": arguments}
    )
    return [local.change(), state.change(), *repository.excluding(folder, PROGRAM, [_LOCAL])]


def removed(folder: Path, elsewhere: list[Path]) -> list[Change]:
    local, state = _local(folder), _state()
    for rule in _RULES if settings_entries.has_hooks(local) else ():
        if places := [at for at, each in enumerate(local.get(_ALLOW, list)) if each == rule]:
            local.remove([*_ALLOW, places[-1]])
    settings_entries.set_hooks(local, {})
    if repository.is_shared_with(folder, elsewhere):
        return [local.change()]
    settings_entries.remove_server(state, _server(folder))
    return [
        local.change(),
        state.change(),
        *repository.no_longer_excluding(folder, PROGRAM, [_LOCAL], elsewhere),
    ]


def _environment(folder: Path) -> dict[str, str]:
    found = dict(os.environ)
    for each in reversed(_layers(folder)):
        found |= settings_entries.variables(each.get(["env"]))
    return found


def installed(folder: Path) -> Installed | None:
    line = next(filter(None, (settings_entries.hook_line(each, "Stop") for each in _locals(folder))), None)
    if not (line and settings_entries.is_our_server(server := _state().get(_server(folder)))):
        return None
    env = _environment(folder)
    bridge_env = env | settings_entries.variables(server.get("env"))
    return Installed(shell.running(line), settings_entries.server_command(server), env, bridge_env)


def problems(folder: Path) -> list[str]:
    found = [*_problems_in_state(folder), *_problems_in_settings(folder)]
    # Only then, for a headless Claude Code obeys the settings of a folder that its user has not trusted.
    return found or verdict.on_hooks(folder, [each.path for each in _locals(folder)])


refusals = verdict.on_server


def _problems_in_state(folder: Path) -> Iterator[str]:
    state, root = _state(), repository.root(folder)
    places = (root, folder, *folder.parents)
    if not any(state.get(["projects", each.as_posix(), "hasTrustDialogAccepted"]) for each in places):
        yield FirstStart(
            f"Claude Code does not trust {folder} yet. Start `claude` there, and accept its question."
        )
    if SERVER in state.get(["projects", root.as_posix(), "disabledMcpServers"], list):
        yield f"The MCP server {SERVER} is turned off. Turn it on with /mcp in Claude Code."


def _problems_in_settings(folder: Path) -> Iterator[str]:
    for local in filter(settings_entries.has_hooks, _locals(folder)):
        try:
            json.loads((local.text or "").removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            yield (
                f"Claude Code ignores all of {local.path}, because of a comment or a trailing comma at line "
                f"{error.lineno}. Take that out."
            )
    layers, env = _layers(folder), _environment(folder)
    if layers[0].get(["allowManagedHooksOnly"]):
        yield f"Your administrator allows only their own hooks, in {layers[0].path}. Ask them to add ours."
    for name in ("CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE"):
        if env.get(name, "").lower() in ("1", "true", "yes", "on"):
            yield f"{name} turns hooks off. Unset it, in your shell or in the `env` of your settings."
    deciding = next((each for each in layers if each.get(["disableAllHooks"]) is not None), None)
    if deciding and deciding.get(["disableAllHooks"]):
        yield f"Hooks are turned off. Remove disableAllHooks from {deciding.path}."
    for each in layers:
        if {"serverName": SERVER} in each.get(["deniedMcpServers"], list):
            yield f"The MCP server {SERVER} may not start. Remove it from deniedMcpServers in {each.path}."
        for rule in each.get(["permissions", "deny"], list):
            if rule in _COVERING_REPLY:
                yield f"It may not reply. Remove {rule} from permissions.deny in {each.path}."
