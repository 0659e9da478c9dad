"""Where Codex keeps a folder's hooks and MCP servers."""

import os
import shutil
from pathlib import Path
from typing import Any

from relay.agents import repository, settings_entries, shell, worktrees
from relay.agents.adapters import ON_CALL_VARIABLE, Change, Installed, Launch
from relay.agents.codex import config, trust
from relay.agents.codex.hooks import IDLE_FLAG, MOMENTS
from relay.agents.json_settings import JsonSettings

PROGRAM = "codex"
CAN_WAKE = True

_FILES = (".codex/hooks.json", ".codex/config.toml")
_HOOK_SECONDS = 10
# The most that Codex allows when a turn or a session is broken off.
_LAST_HOOK_SECONDS = 3
_IDLE_SECONDS = 7 * 86_400
# What an MCP server gets without asking.
_INHERITED = (
    *("HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TERM", "TMPDIR", "TZ"),
    *("PATHEXT", "COMSPEC", "SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP"),
)
_SERVER_DEFAULTS = {
    # Codex gives an MCP server hardly any variable that is not named here.
    "env_vars": [
        ON_CALL_VARIABLE,
        *("SSL_CERT_FILE", "SSL_CERT_DIR"),
        *("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"),
    ],
    # Past the longest wait of a tool.
    "tool_timeout_sec": 100,
    "default_tools_approval_mode": "prompt",
    "tools": {tool: {"approval_mode": "approve"} for tool in settings_entries.ALLOWED_TOOLS},
}


def _hooks(folder: Path) -> JsonSettings:
    """A worktree runs the main checkout's hooks, once it has a `.codex` of its own."""
    return JsonSettings(worktrees.in_main_checkout(folder) / _FILES[0])


def _config(folder: Path) -> Path:
    return folder / _FILES[1]


def connected(folder: Path, launch: Launch, wake: bool) -> list[Change]:
    """The same with and without `wake`, so that changing it needs no new trust."""
    wanted: dict[str, list[dict[str, Any]]] = {}
    for event, moment in MOMENTS.items():
        seconds = _LAST_HOOK_SECONDS if moment in ("rest", "end") else _HOOK_SECONDS
        wanted[event] = [{"type": "command", "command": shell.line(launch.hook), "timeout": seconds}]
        if moment in ("prompt", "tool"):
            # We cut what we say ourselves. Codex would cut it again, in the midst of a quotation.
            wanted[event][0]["additionalContextLimit"] = 0
    idle = shell.line([*launch.hook, IDLE_FLAG])
    wanted["Stop"].append({"type": "command", "command": idle, "timeout": _IDLE_SECONDS, "async": True})
    settings_entries.set_hooks(hooks := _hooks(folder), wanted)
    program, *arguments = launch.bridge
    server = {"command": program, "args": arguments}
    # Whether to commit a file that the user made is for the user to say.
    excluded = (
        []
        if any((folder / each).exists() for each in _FILES)
        else repository.excluding(folder, PROGRAM, _FILES)
    )
    return [hooks.change(), config.with_server(_config(folder), server, _SERVER_DEFAULTS), *excluded]


def removed(folder: Path, elsewhere: list[Path]) -> list[Change]:
    # A worktree may have a file of its own too, from an earlier release.
    places, main = {folder}, worktrees.in_main_checkout(folder)
    places = places - {main} if main in map(worktrees.in_main_checkout, elsewhere) else places | {main}
    hooks = [JsonSettings(each / _FILES[0]) for each in sorted(places)]
    for each in hooks:
        settings_entries.set_hooks(each, {})
    included = repository.no_longer_excluding(folder, PROGRAM, _FILES, elsewhere)
    return [*(each.change() for each in hooks), config.without_server(_config(folder)), *included]


def installed(folder: Path) -> Installed | None:
    """It reads each `.codex` from the folder up to the top of the checkout."""
    top = worktrees.top(folder) or folder
    for place in (each for each in (folder, *folder.parents) if each.is_relative_to(top)):
        line, server = settings_entries.hook_line(_hooks(place), "Stop"), config.server(_config(place))
        if line and server:
            names = (*_INHERITED, *server.get("env_vars", ()))
            env = {name: value for name, value in os.environ.items() if name in names}
            return Installed(
                shell.running(line, os.environ.get("SHELL") or "/bin/sh"),
                settings_entries.server_command(server),
                bridge_env=env | settings_entries.variables(server.get("env")),
            )
    return None


def is_read_below(folder: Path) -> bool:
    return worktrees.top(folder) is not None


def problems(folder: Path) -> list[str]:
    """That Codex is not installed is for another check to say."""
    program = shutil.which(PROGRAM)
    return trust.problems(program, folder) if program else []
