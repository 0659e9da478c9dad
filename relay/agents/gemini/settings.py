"""Where Gemini CLI keeps its hooks and MCP servers.

A project's own settings are shared with the team, so ours go in the user's, and serve every connected folder.
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from relay.agents import ask_agent, settings_entries, shell
from relay.agents.adapters import SERVER, Change, FirstStart, Installed, Launch
from relay.agents.gemini import environment
from relay.agents.gemini.hooks import MOMENTS, SUBAGENT_TOOL
from relay.agents.json_settings import JsonSettings

PROGRAM = "gemini"
CAN_WAKE = False

_HOOK_MILLISECONDS = 10_000
_SERVER = ("mcpServers", SERVER)
# In full, or Gemini CLI warns at each start that "reply" may be a slip for its own "replace".
_TOOLS = [f"mcp_{SERVER}_{tool}" for tool in settings_entries.ALLOWED_TOOLS]
# Not `tools.allowed`, which a project's own list replaces. Any rule of the user's outranks this one.
_POLICY = f"""# Written by `relay connect gemini`, and removed by its --remove.
[[rule]]
toolName = {json.dumps(_TOOLS)}
decision = "allow"
priority = 0
"""
_COVERING_REPLY = ("*", "mcp_*", f"mcp_{SERVER}_*", f"mcp_{SERVER}_reply")
_SYSTEM_FOLDERS = {"darwin": "/Library/Application Support/GeminiCli", "win32": "C:/ProgramData/gemini-cli"}


def _own(name: str) -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini" / name


def _policy_file() -> Path:
    return _own("policies/council-relay.toml")


def connected(folder: Path, launch: Launch, wake: bool) -> list[Change]:
    settings = JsonSettings(_own("settings.json"))
    command = shell.line(launch.hook)
    hook = {"name": SERVER, "type": "command", "command": command, "timeout": _HOOK_MILLISECONDS}
    settings_entries.set_hooks(settings, {event: [hook] for event in MOMENTS}, {"BeforeTool": SUBAGENT_TOOL})
    program, *arguments = launch.bridge
    settings_entries.set_server(settings, _SERVER, {"command": program, "args": arguments})
    return [Change(_policy_file(), _POLICY), settings.change()]


def removed(folder: Path, elsewhere: list[Path]) -> list[Change]:
    if elsewhere:
        return []
    settings = JsonSettings(_own("settings.json"))
    settings_entries.set_hooks(settings, {})
    settings_entries.remove_server(settings, _SERVER)
    return [Change(_policy_file(), None), settings.change()]


def installed(folder: Path) -> Installed | None:
    settings = JsonSettings(_own("settings.json"))
    line, server = settings_entries.hook_line(settings, "AfterAgent"), settings.get(_SERVER)
    if not (line and settings_entries.is_our_server(server)):
        return None
    is_redacted = settings.get(["security", "environmentVariableRedaction", "enabled"])
    return Installed(
        shell.running(line, "bash"),
        settings_entries.server_command(server),
        environment.redacted() if is_redacted else None,
        environment.redacted() | settings_entries.variables(server.get("env")),
    )


def refusals(folder: Path) -> list[str]:
    done = ask_agent.run([PROGRAM, "mcp", "list"], folder)
    if done is None or re.search(rf" {SERVER}: .* - Connected", done.stdout):
        return []
    fault = "does not accept its settings" if done.returncode else "does not start our MCP server"
    return [f"Gemini CLI {fault}. Run `gemini mcp list` in {folder} to see why."]


def problems(folder: Path) -> list[str]:
    return list(_problems(folder))


def _problems(folder: Path) -> Iterator[str]:
    system = Path(_SYSTEM_FOLDERS.get(sys.platform, "/etc/gemini-cli")) / "settings.json"
    system = Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or system)
    defaults = os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.with_name("system-defaults.json")
    # The first that sets a value decides.
    layers = [
        JsonSettings(path)
        for path in (system, folder / ".gemini/settings.json", _own("settings.json"), Path(defaults))
    ]

    def setting(*keys: str) -> tuple[Any, Path | None]:
        found = ((value, each.path) for each in layers if (value := each.get(keys)) is not None)
        return next(found, (None, None))

    for each in layers:
        if line := each.trailing_comma():
            yield f"Gemini CLI does not start. Take out the trailing comma in {each.path}, line {line}."
        if (each.text or "").startswith("\ufeff"):
            yield f"Gemini CLI does not start, because {each.path} has a BOM. Save it as UTF-8 without one."
    if setting("security", "folderTrust", "enabled")[0] is not False and not _is_trusted(folder):
        yield FirstStart(
            f"Gemini CLI runs no hook in {folder} until it trusts it. Start `gemini` there, and trust it."
        )
    enabled, path = setting("hooksConfig", "enabled")
    if enabled is False:
        yield f"Hooks are turned off. Remove hooksConfig.enabled from {path}."
    allowed, path = setting("mcp", "allowed")
    if allowed and not {SERVER, "*"} & set(map(str, allowed)):
        yield f'Only some MCP servers may start. Add "{SERVER}" to mcp.allowed in {path}.'
    server, path = setting(*_SERVER)
    if server and not settings_entries.is_our_server(server):
        yield f"Another MCP server called {SERVER} hides ours. Remove it from {path}."
    for word in settings_entries.server_command(server) if settings_entries.is_our_server(server) else ():
        if found := re.search(r"\$(\w+|\{.+\})", word):
            yield f"Gemini CLI takes {found[0]} in {word} for a variable. Move that to a path with no $."
    for each in layers:
        for keys in (("hooksConfig", "disabled"), ("mcp", "excluded")):
            if SERVER in each.get(keys, list):
                yield f'It is turned off. Remove "{SERVER}" from {".".join(keys)} in {each.path}.'
    if isinstance(server, dict) and "reply" in (server.get("excludeTools") or ()):
        yield f"It may not reply. Remove reply from {'.'.join(_SERVER)}.excludeTools in {path}."
    core, path = setting("tools", "core")
    offered = [rule for each in layers for rule in each.get(["tools", "allowed"], list)]
    if isinstance(core, list) and not any(each in core + offered for each in _COVERING_REPLY):
        yield f'It may not reply. Add "mcp_{SERVER}_*" to tools.core in {path}.'
    for each in layers:
        for rule in (rule for rule in each.get(["tools", "exclude"], list) if rule in _COVERING_REPLY):
            yield f"It may not reply. Remove {rule} from tools.exclude in {each.path}."
    if JsonSettings(_own("mcp-server-enablement.json")).get([SERVER, "enabled"]) is False:
        yield f"The MCP server is turned off. In Gemini CLI, type `/mcp enable {SERVER}`."


def _is_trusted(folder: Path) -> bool:
    if (forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return forced == "true"
    path = Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or _own("trustedFolders.json"))
    rules = JsonSettings(path).get([], dict)
    for place in sorted(rules, key=len, reverse=True):
        covered = Path(place).parent if rules[place] == "TRUST_PARENT" else Path(place)
        if folder.is_relative_to(covered.resolve()):
            return rules[place] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False
