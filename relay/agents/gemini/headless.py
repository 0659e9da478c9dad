"""Gemini CLI on call. Read-only is an admin policy, because its plan mode can be left."""

import sys
from pathlib import Path
from uuid import uuid4

from relay.agents.responder.programs import Invocation, NotReadOnly, Said, events, located
from relay.errors import CommandError

_POLICY = Path(__file__).with_name("read_only.toml")
_SYSTEM = {"darwin": "/Library/Application Support/GeminiCli", "win32": r"C:\ProgramData\gemini-cli"}
SYSTEM_POLICIES = Path(_SYSTEM.get(sys.platform, "/etc/gemini-cli"), "policies")


def _read_only() -> list[str]:
    """Gemini CLI goes on without a policy that it cannot use, so each cause of that is ruled out here."""
    if any(SYSTEM_POLICIES.glob("*.toml")):
        raise NotReadOnly(f"Gemini CLI ignores our read-only policy while {SYSTEM_POLICIES} has its own.")
    if "," in str(_POLICY) or not _POLICY.is_file():
        raise NotReadOnly(f"Gemini CLI cannot load {_POLICY}. Install relay again, in a path with no comma.")
    # It takes an empty list of servers to mean all of them.
    no_additions = [f"--allowed-mcp-server-names={uuid4().hex}", "--extensions=none"]
    return [f"--admin-policy={_POLICY}", "--approval-mode=default", *no_additions]


def invocation(conversation: str | None, allow_writes: bool, files: Path | None) -> Invocation:
    resuming = [f"--resume={conversation}"] if conversation else []
    command = [located("gemini"), "--output-format=stream-json", *resuming]
    if files:
        if "," in str(files):
            raise CommandError(f"Gemini CLI cannot be given {files}. Use a RELAY_HOME with no comma.")
        command.append(f"--include-directories={files}")
    if allow_writes:
        return Invocation([*command, "--approval-mode=auto_edit"])
    # In a container, it would not find the policy.
    return Invocation([*command, *_read_only()], {"GEMINI_SANDBOX": "false"})


def said(output: str) -> Said:
    text, conversation, failed = "", None, True
    for event in events(output):
        if event["type"] == "init":
            conversation = event["session_id"]
        elif event["type"] == "message" and event["role"] == "assistant":
            text += event["content"]
        elif event["type"] == "tool_use":
            text = ""  # What came before a tool's call was not the answer.
        elif event["type"] == "result":
            failed = event["status"] != "success"
    return Said(text, conversation, failed)
