"""Where Codex keeps a folder's hooks and MCP servers."""

import shlex
import shutil
from pathlib import Path
from typing import Any

from relay.agents import repository, settings_entries
from relay.agents.adapters import ON_CALL_VARIABLE, Change, Launch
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
    return JsonSettings(folder / _FILES[0])


def _config(folder: Path) -> Path:
    return folder / _FILES[1]


def connected(folder: Path, launch: Launch, wake: bool) -> list[Change]:
    """The same with and without `wake`, so that changing it needs no new trust."""
    wanted: dict[str, list[dict[str, Any]]] = {}
    for event, moment in MOMENTS.items():
        seconds = _LAST_HOOK_SECONDS if moment in ("rest", "end") else _HOOK_SECONDS
        wanted[event] = [{"type": "command", "command": shlex.join(launch.hook), "timeout": seconds}]
        if moment in ("prompt", "tool"):
            # We cut what we say ourselves. Codex would cut it again, in the midst of a quotation.
            wanted[event][0]["additionalContextLimit"] = 0
    idle = shlex.join([*launch.hook, IDLE_FLAG])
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
    settings_entries.set_hooks(hooks := _hooks(folder), {})
    included = repository.no_longer_excluding(folder, PROGRAM, _FILES, elsewhere)
    return [hooks.change(), config.without_server(_config(folder)), *included]


def problems(folder: Path) -> list[str]:
    """That Codex is not installed is for another check to say."""
    program = shutil.which(PROGRAM)
    return trust.problems(program, folder) if program else []
