"""OpenCode 1 on call."""

import json
import os
from pathlib import Path
from typing import Any

from relay.agents.opencode import on_call
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation, NotReadOnly, inspected
from relay.shared.errors import CommandError

# The last rule that matches wins.
_PERMISSION = {"*": "deny"} | dict.fromkeys(on_call.TOOLS, "allow")
_RULES = "OPENCODE_PERMISSION"


def _check_has_its_own_tools() -> None:
    folders = [on_call.own_folder("XDG_CONFIG_HOME", ".config"), Path.home() / ".opencode"]
    for folder in (*folders, *map(Path, filter(None, [os.environ.get("OPENCODE_CONFIG_DIR")]))):
        for each in folder.glob("tool*/*.[jt]s"):
            if each.stem in on_call.TOOLS:
                raise NotReadOnly(f"{each} replaces OpenCode's own {each.stem}, and nothing holds that.")


def _servers(program: str, variables: dict[str, str], copy: Copy | None) -> list[str]:
    """No setting turns off every MCP server, and leave to read is leave to read their resources."""
    try:
        return [
            *json.loads(inspected([program, "debug", "config", "--pure"], variables, copy)).get("mcp", {})
        ]
    except (ValueError, TypeError, AttributeError):
        raise NotReadOnly("This OpenCode does not list its MCP servers in a form that we know.") from None


def _read_only(command: list[str], files: Path | None, copy: Copy | None) -> Invocation:
    _check_has_its_own_tools()
    agent = on_call.new_agent()
    # Unless it is denied by name, it may read the long outputs of all its owner's sessions.
    outputs = on_call.own_folder("XDG_DATA_HOME", ".local/share") / "tool-output/*"
    reading = dict.fromkeys(on_call.readable(files, copy), "allow") | {str(outputs): "deny"}
    permission = _PERMISSION | {"external_directory": reading}
    ours: dict[str, Any] = {
        "agent": {agent: {"mode": "primary", "permission": permission}},
        "formatter": False,
        "lsp": False,
        "share": "disabled",
        "snapshot": False,
        "instructions": on_call.instructions(copy),
    }
    settings = on_call.owners_settings() | ours
    # If it did not find the agent, it would run its default one.
    variables = {_RULES: json.dumps(permission)} | on_call.NO_PROJECT_SETTINGS
    settings["mcp"] = {each: {"enabled": False} for each in _servers(command[0], variables, copy)}
    return Invocation(
        [*command, "--pure", f"--agent={agent}"], variables | {on_call.SETTINGS: json.dumps(settings)}
    )


def invocation(command: list[str], allow_writes: bool, files: Path | None, copy: Copy | None) -> Invocation:
    # Or it would try a refused request again in silence.
    command = [*command, "--print-logs", "--log-level=ERROR"]
    if not allow_writes:
        return _read_only(command, files, copy)
    if not files:
        return Invocation(command)
    reading = {"external_directory": {str(files / "*"): "allow"}}
    try:
        permission = json.loads(os.environ.get(_RULES) or "{}") | reading
    except (ValueError, TypeError):
        raise CommandError(f"{_RULES} is not a plain JSON object, so no folder can be added.") from None
    return Invocation(command, {_RULES: json.dumps(permission)})
