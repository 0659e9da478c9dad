"""OpenCode on call. An agent's own permissions outrank all others, so read-only is an agent of ours."""

import json
import os
from pathlib import Path
from typing import Any
from uuid import uuid4

from relay.agents.responder.programs import Invocation, NotReadOnly, Said, events, located
from relay.errors import CommandError

# The last rule that matches wins.
_PERMISSION = {
    "*": "deny",
    "read": {"*": "allow", "*.env": "deny", "*.env.*": "deny"},
    "grep": "allow",
    "glob": "allow",
}
_SETTINGS = "OPENCODE_CONFIG_CONTENT"
_RULES = "OPENCODE_PERMISSION"


def _read_only(command: list[str], reading: dict[str, Any]) -> Invocation:
    # Settings would be merged into an agent whose name they could know.
    agent = f"on-call-{uuid4().hex}"
    permission = _PERMISSION | reading
    ours = {
        "agent": {agent: {"mode": "primary", "permission": permission}},
        "lsp": False,
        "share": "disabled",
    }
    try:
        settings = json.loads(os.environ.get(_SETTINGS) or "{}") | ours
    except (ValueError, TypeError):
        raise NotReadOnly(f"{_SETTINGS} is not a plain JSON object, so read-only cannot be added.") from None
    # If it did not find the agent, it would run its default one.
    variables = {_SETTINGS: json.dumps(settings), _RULES: json.dumps(permission)}
    return Invocation([*command, "--pure", f"--agent={agent}"], variables)


def invocation(conversation: str | None, allow_writes: bool, files: Path | None) -> Invocation:
    resuming = [f"--session={conversation}"] if conversation else ["--title=On call"]
    command = [located("opencode"), "run", "--format=json", *resuming]
    reading = {"external_directory": {str(files / "*"): "allow"}} if files else {}
    if not allow_writes:
        return _read_only(command, reading)
    if not files:
        return Invocation(command)
    try:
        permission = json.loads(os.environ.get(_RULES) or "{}") | reading
    except (ValueError, TypeError):
        raise CommandError(f"{_RULES} is not a plain JSON object, so no folder can be added.") from None
    return Invocation(command, {_RULES: json.dumps(permission)})


def said(output: str) -> Said:
    texts: list[str] = []
    conversation, failed = None, False
    for event in events(output):
        conversation = event.get("sessionID", conversation)
        if event["type"] == "step_start":
            texts, failed = [], False  # Only the last step holds the answer.
        elif event["type"] == "text":
            texts.append(event["part"]["text"])
        elif event["type"] == "error":
            failed = True
    return Said("\n\n".join(texts), conversation, failed)
