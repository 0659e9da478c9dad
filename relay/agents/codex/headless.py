"""Codex on call. Its sandbox holds only the model's commands, so all that runs outside it is turned off."""

import json
from pathlib import Path

from relay.agents.codex import skills
from relay.agents.codex.sandbox import overrides, profile, string
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation, NotReadOnly, Said, events, inspected, located

_FEATURES = (
    "apps",
    "browser_use",
    "computer_use",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent",
    "multi_agent_v2",
    "plugins",
    "request_permissions_tool",
    "shell_snapshot",
    "skill_mcp_dependency_install",
    "view_image",
)
_OUTSIDE_THE_SANDBOX = [
    *(f"features.{each}=false" for each in _FEATURES),
    "notify=[]",
    'web_search="disabled"',
]
# Its commands get no variable that could be a secret, from us or from a shell's profile.
_BARE_SHELL = [
    "allow_login_shell=false",
    'shell_environment_policy.include_only=["PATH","HOME","LANG","LC_*","TERM","SYSTEMROOT","PATHEXT"]',
]
# Other windows would inherit a daemon's environment, and so be taken for on call.
_ALWAYS = ['approval_policy="never"', "features.daemon_auto_start=false"]


def _servers(program: str, settings: list[str], copy: Copy | None) -> list[str]:
    try:
        listed = json.loads(inspected([program, "mcp", "list", "--json", *overrides(settings)], copy=copy))
        return [each["name"] for each in listed if each["enabled"]]
    except (ValueError, LookupError, TypeError):
        raise NotReadOnly("This Codex does not list its MCP servers in a form that we know.") from None


def _read_only(program: str, files: Path | None, copy: Copy | None) -> list[str]:
    """No setting turns off every MCP server, so they are listed before each run."""
    settings = _OUTSIDE_THE_SANDBOX
    if servers := _servers(program, settings, copy):
        tables = ",".join(f"{string(each)}={{enabled=false}}" for each in servers)
        settings = [*settings, f"mcp_servers={{{tables}}}"]
        if left := _servers(program, settings, copy):
            raise NotReadOnly(f"Codex keeps the MCP server {left[0]} on, and no sandbox holds that.")
    sandbox = ["--sandbox=read-only"]
    if copy:
        told = f"developer_instructions={string(copy.note)}"
        no_skills = skills.turned_off(program, overrides(settings), copy.project)
        sandbox = overrides([*profile(program, copy, files), *_BARE_SHELL, no_skills, told])
    # A rule that allows a command runs it outside the sandbox.
    return [*sandbox, "--ignore-rules", *overrides(settings)]


def invocation(
    conversation: str | None, allow_writes: bool, files: Path | None, copy: Copy | None = None
) -> Invocation:
    program = located("codex")
    rights = ["--sandbox=workspace-write"] if allow_writes else _read_only(program, files, copy)
    resuming = ["resume", conversation] if conversation else []
    flags = ["--json", "--skip-git-repo-check", *overrides(_ALWAYS), *rights]
    return Invocation([program, "exec", *flags, *resuming, "-"])


def said(output: str) -> Said:
    text, conversation, failed = "", None, True
    for event in events(output):
        if event["type"] == "thread.started":
            conversation = event["thread_id"]
        elif event["type"] == "item.completed" and event["item"]["type"] == "agent_message":
            text = event["item"]["text"]
        elif event["type"] == "item.started" and event["item"]["type"] == "command_execution":
            text = ""  # What came before a command was not the answer.
        elif event["type"] == "turn.completed":
            failed = False
    return Said(text, conversation, failed)
