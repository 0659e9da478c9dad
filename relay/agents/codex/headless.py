"""Codex on call. Its sandbox holds only the model's commands, so all that runs outside it is turned off."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from relay.agents.codex import app_server, skills, usage
from relay.agents.codex.sandbox import overrides, profile, string
from relay.agents.models.thinking import answer_in
from relay.agents.provider_errors import Error, failure_of, signed_out
from relay.agents.responder.adapter import Failure, Usage
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import (
    Invocation,
    NotReadOnly,
    Said,
    environment,
    events,
    inspected,
    located,
)
from relay.client.errors import RelayError

RETRIES_RATE_LIMIT = False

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
    # A copy of a session keeps the subagents of its original, whatever the features say.
    "agents.enabled=false",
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
# What `codex exec` can work with, though Codex has no account.
_SIGN_IN = ("CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "OPENAI_API_KEY", "OPENAI_BASE_URL")
_CHECK_SECONDS = 20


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
    conversation: str | None,
    allow_writes: bool,
    files: Path | None,
    copy: Copy | None = None,
    model: str | None = None,
) -> Invocation:
    program = located("codex")
    rights = ["--sandbox=workspace-write"] if allow_writes else _read_only(program, files, copy)
    resuming = ["resume", conversation] if conversation else []
    flags = ["--json", "--skip-git-repo-check", *overrides(_ALWAYS), *rights]
    if model:
        flags.append(f"--model={model}")
    return Invocation([program, "exec", *flags, *resuming, "-"])


def check(model: str | None) -> None:
    if _is_signed_out():
        raise signed_out("codex")


def _is_signed_out() -> bool:
    """`codex login status` would say so of every other provider too."""
    program, flags = located("codex"), overrides([*_OUTSIDE_THE_SANDBOX, *_ALWAYS])
    with (
        suppress(OSError, RelayError, LookupError, TypeError, ValueError),
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        app_server.started(program, Path(folder), _CHECK_SECONDS, flags, environment({})) as server,
    ):
        settings = server.call("config/read")["config"]
        provider = (settings.get("model_providers") or {}).get(settings.get("model_provider"), {})
        if variable := provider.get("env_key"):
            return not os.environ.get(variable)
        if provider or settings.get("openai_base_url") or any(map(os.environ.get, _SIGN_IN)):
            return False
        account = server.call("account/read")
        return bool(account["requiresOpenaiAuth"] and not account["account"])
    return False


def said(output: str) -> Said:
    text, conversation, failed = "", None, True
    for event in events(output):
        if event["type"] == "thread.started":
            conversation = event["thread_id"]
        elif event["type"] == "item.completed" and event["item"]["type"] == "agent_message":
            text = answer_in(event["item"]["text"])
        elif event["type"] == "item.started" and event["item"]["type"] == "command_execution":
            text = ""  # What came before a command was not the answer.
        elif event["type"] == "turn.completed":
            failed = False
    return Said(text, conversation, failed, usage.of_last_turn(conversation) if conversation else Usage())


def was_replaced(model: str, output: str) -> bool:
    """OpenAI's server may hand a question to another model, and Codex then warns."""
    items = (each["item"] for each in events(output) if each.get("type") == "item.completed")
    return any(each["type"] == "error" and re.search("rerouted|routed to", each["message"]) for each in items)


def failure(stdout: str, stderr: str, ended: bool) -> Failure | None:
    errors: list[Error] = []
    for event in events(stdout):
        match event:
            case {"type": "error", "message": str(words)}:
                errors.append(Error(words))
            case {"type": "turn.failed", "error": {"message": str(words)}}:
                errors.append(Error(words))
            case {"item": {"type": kind}} if kind != "error":
                errors = []
    if ended and not errors and '"item' not in stdout:
        errors = [Error(each) for each in stderr.split("\n") if each.startswith("Error:")]
    return failure_of("codex", errors, ended)
