"""OpenCode on call. An agent's own permissions outrank all others, so read-only is an agent of ours."""

import json
import os
from pathlib import Path
from typing import Any
from uuid import uuid4

from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation, NotReadOnly, Said, events, inspected, located, marked
from relay.shared.errors import CommandError

# The last rule that matches wins.
_TOOLS = ("read", "grep", "glob")
_PERMISSION = {"*": "deny"} | dict.fromkeys(_TOOLS, "allow")
_SETTINGS = "OPENCODE_CONFIG_CONTENT"
_RULES = "OPENCODE_PERMISSION"


def _own_folder(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / usual, "opencode")


def _check_has_its_own_tools() -> None:
    folders = [_own_folder("XDG_CONFIG_HOME", ".config"), Path.home() / ".opencode"]
    for folder in (*folders, *map(Path, filter(None, [os.environ.get("OPENCODE_CONFIG_DIR")]))):
        for each in folder.glob("tool*/*.[jt]s"):
            if each.stem in _TOOLS:
                raise NotReadOnly(f"{each} replaces OpenCode's own {each.stem}, and nothing holds that.")


def _servers(program: str, variables: dict[str, str], copy: Copy | None) -> list[str]:
    """No setting turns off every MCP server, and leave to read is leave to read their resources."""
    try:
        return [
            *json.loads(inspected([program, "debug", "config", "--pure"], variables, copy)).get("mcp", {})
        ]
    except (ValueError, TypeError, AttributeError):
        raise NotReadOnly("This OpenCode does not list its MCP servers in a form that we know.") from None


def _read_only(command: list[str], folders: list[Path], copy: Copy | None) -> Invocation:
    _check_has_its_own_tools()
    # Settings would be merged into an agent whose name they could know.
    agent = f"on-call-{uuid4().hex}"
    # Unless it is denied by name, it may read the long outputs of all its owner's sessions.
    outputs = _own_folder("XDG_DATA_HOME", ".local/share") / "tool-output/*"
    reading = {str(each / "*"): "allow" for each in folders} | {str(outputs): "deny"}
    permission = _PERMISSION | {"external_directory": reading}
    ours: dict[str, Any] = {
        "agent": {agent: {"mode": "primary", "permission": permission}},
        "formatter": False,
        "lsp": False,
        "share": "disabled",
        "snapshot": False,
        # It loads this no more once the project's settings are off.
        "instructions": [str((copy.project if copy else Path.cwd()) / "AGENTS.md")],
    }
    try:
        settings = json.loads(os.environ.get(_SETTINGS) or "{}") | ours
    except (ValueError, TypeError):
        raise NotReadOnly(f"{_SETTINGS} is not a plain JSON object, so read-only cannot be added.") from None
    if copy:
        (note := copy.root / "note.md").write_text(copy.note, errors="replace")
        settings["instructions"].append(str(note))
    # If it did not find the agent, it would run its default one.
    variables = {_RULES: json.dumps(permission), "OPENCODE_DISABLE_PROJECT_CONFIG": "true"}
    settings["mcp"] = {each: {"enabled": False} for each in _servers(command[0], variables, copy)}
    return Invocation([*command, "--pure", f"--agent={agent}"], variables | {_SETTINGS: json.dumps(settings)})


def invocation(
    conversation: str | None, allow_writes: bool, files: Path | None, copy: Copy | None = None
) -> Invocation:
    resuming = [f"--session={conversation}"] if conversation else ["--title=On call"]
    command = [located("opencode"), "run", "--format=json", *resuming]
    if not allow_writes:
        return _read_only(command, [each for each in (files, copy and copy.outside) if each], copy)
    if not files:
        return Invocation(command)
    reading = {"external_directory": {str(files / "*"): "allow"}}
    try:
        permission = json.loads(os.environ.get(_RULES) or "{}") | reading
    except (ValueError, TypeError):
        raise CommandError(f"{_RULES} is not a plain JSON object, so no folder can be added.") from None
    return Invocation(command, {_RULES: json.dumps(permission)})


def said(output: str) -> Said:
    texts: list[str] = []
    conversation, failed, is_cut = None, False, False
    for event in events(output):
        conversation = event.get("sessionID", conversation)
        if event["type"] == "step_start":
            texts, failed, is_cut = [], False, True  # Only the last step holds the answer.
        elif event["type"] == "text":
            texts.append(event["part"]["text"])
        elif event["type"] == "step_finish":
            is_cut = event["part"]["reason"] != "stop"
        elif event["type"] == "error":
            failed = True
    return Said(marked("\n\n".join(texts), is_cut), conversation, failed)
