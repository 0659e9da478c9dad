"""Copilot CLI on call. Read-only, it has three tools, and a home that has none of its owner's additions.

In that home it trusts no folder, so it loads no hooks, extensions or servers of the project's either.
"""

import os
import re
import shutil
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from relay.agents import state_files
from relay.agents.copilot.settings import own
from relay.agents.json_settings import JsonSettings
from relay.agents.models.thinking import answer_in
from relay.agents.provider_errors import Error, failure_of, signed_out
from relay.agents.responder.adapter import Failure, Usage
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation, NotReadOnly, Said, events, inspected, located, marked

_READ_ONLY = [
    # Some models are given `grep` as `rg`.
    "--available-tools=view,glob,grep,rg",
    "--disallow-temp-dir",
    "--disable-builtin-mcps",
    "--no-experimental",
    "--no-remote-export",
]
# Each would widen what it may do.
_VARIABLES = {
    "COPILOT_ALLOW_ALL": "false",
    "COPILOT_ASSISTED_APPROVAL": "false",
    "COPILOT_CLI_ENABLED_FEATURE_FLAGS": "",
    "GITHUB_COPILOT_PROMPT_MODE_EXTENSIONS": "false",
    "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS": "false",
    "GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP": "false",
    "RIPGREP_CONFIG_PATH": "",
    "USE_TGREP": "false",
}
# Of its owner's settings, those that say which model it uses and how it signs in.
_CARRIED = re.compile(
    r"model|effortLevel|(context|auto)Tier|proxy\w+|lastLoggedInUser|loggedInUsers|(auth|copilot)Tokens"
    r"|storeTokenPlaintext|autoUpdate\w*"
)
_SETTINGS = {"disableAllHooks": True, "ide": {"autoConnect": False}, "memory": False}
_SIGN_IN = re.compile(r"COPILOT_PROVIDER\w+|(COPILOT_|GITHUB_|GH_)\w*(TOKEN|KEY)")
SESSIONS = "session-state"
# They outlast the copy, and stay apart from those that its owner resumes.
SESSIONS_ON_CALL = "council-relay-sessions"


def _home(copy: Copy) -> Path:
    """Beside the copy, where it cannot read it, because it may hold a token."""
    home = copy.root.with_name("copilot-home")
    home.mkdir(mode=0o700, exist_ok=True)
    for name, ours in (("config.json", {}), ("settings.json", _SETTINGS)):
        owners = JsonSettings(own(name)).get([], dict)
        state_files.write(home / name, {key: owners[key] for key in owners if _CARRIED.fullmatch(key)} | ours)
    (home / "copilot-instructions.md").write_text(copy.note, encoding="utf-8")
    own(SESSIONS_ON_CALL).mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, target in ((SESSIONS, SESSIONS_ON_CALL), ("providers.json", "providers.json")):
        if own(target).exists():
            with suppress(FileExistsError):
                (home / name).symlink_to(own(target))
    return home


def invocation(
    conversation: str | None,
    allow_writes: bool,
    files: Path | None,
    copy: Copy | None = None,
    model: str | None = None,
) -> Invocation:
    program = located("copilot")
    # Only the stream has the first parts of a long answer.
    command = [program, "--output-format=json", "--stream=on", "--no-ask-user"]
    if conversation:
        command.append(f"--resume={conversation}")
    if model:
        command.append(f"--model={model}")
    if files:
        command.append(f"--add-dir={files}")
    if allow_writes:
        return Invocation([*command, "--allow-tool=write"])
    known = inspected([program, "--help"])
    for flag in (each.partition("=")[0] for each in _READ_ONLY):
        if flag not in known:
            raise NotReadOnly(f"This Copilot CLI lacks {flag}, which read-only needs. Update it.")
    if not copy:
        raise NotReadOnly("Copilot CLI can be kept read-only only in a copy of its folder.")
    held = [*_READ_ONLY, f"--add-dir={copy.outside}"]
    return Invocation([*command, *held], _VARIABLES | {"COPILOT_HOME": str(_home(copy))})


def check(model: str | None) -> None:
    """It has no command that tells, so it is signed out only if it has no way at all, `gh` included."""
    state = JsonSettings(own("config.json")).get([], dict)
    has_user = any(map(state.get, ("lastLoggedInUser", "loggedInUsers", "authTokens", "copilotTokens")))
    has_variable = any(value and _SIGN_IN.fullmatch(name) for name, value in os.environ.items())
    if not (has_user or has_variable or own("providers.json").exists() or shutil.which("gh")):
        raise signed_out("copilot")


def said(output: str) -> Said:
    """At its output limit it tells the model to go on, and makes a message of only the last part."""
    stream = [each for each in events(output) if not each.get("agentId")]
    result = [each for each in stream if each["type"] == "result"][-1]
    answer, earlier, streamed = "", "", ""
    for event in stream:
        match event["type"], event.get("data", {}):
            case "model.call_start", _:
                streamed = ""  # That of a call that failed.
            case "assistant.message_delta", data:
                streamed += data["deltaContent"]
            case "assistant.message", data if data.get("toolRequests"):
                # Unless it goes on from a cut, what came before a tool's call was not the answer.
                answer, earlier, streamed = "", earlier and f"{earlier}{data['content']}\n\n", ""
            case "assistant.message", data:
                answer = (answer if data.get("chunkIndex") else earlier) + data["content"]
                earlier = streamed = ""
            case "assistant.turn_end", _:
                earlier, streamed = earlier + streamed, ""
    session = result["sessionId"]
    transcript = _last_run(session)
    # It gives up after two more tries, and says so only in its transcript.
    reasons = re.findall(r'(?<!\\)"finishReason":"(\w+)"', transcript)
    is_cut = bool(earlier) or reasons[-1:] in (["length"], ["content_filter"])
    usage = _usage(transcript)._replace(model=next(reversed(_models(stream)), None))
    return Said(marked(answer_in(earlier or answer), is_cut), session, result["exitCode"] != 0, usage)


def _last_run(session: str) -> str:
    """Its part of the session's transcript."""
    for folder in (SESSIONS_ON_CALL, SESSIONS):
        with suppress(FileNotFoundError):
            transcript = (own(folder) / session / "events.jsonl").read_text("utf-8", "replace")
            return transcript[transcript.rfind('\n{"type":"session.resume"') + 1 :]
    return ""


def _usage(transcript: str) -> Usage:
    """It counts in credits, and not in money."""
    total = Usage()
    for event in events(transcript):
        match event:
            case {"type": "session.usage_record", "data": {"usage": dict(used)}}:
                total = total.plus(Usage(None, None, used.get("inputTokens"), used.get("outputTokens")))
    return total


def _models(stream: list[dict[str, Any]]) -> list[str]:
    calls = (each for each in stream if each["type"] == "model.call_start" and not each.get("agentId"))
    return [each["data"]["model"] for each in calls if "model" in each["data"]]


def was_replaced(model: str, output: str) -> bool:
    """Its owner's settings can have it go on with another when one is rate limited."""
    return model != "auto" and len({*_models([*events(output)])}) > 1


def failure(stdout: str, stderr: str, ended: bool) -> Failure | None:
    stream = [each for each in events(stdout) if not each.get("agentId")]
    errors: list[Error] = []
    for event in stream:
        match event.get("type"), event.get("data", {}):
            case "model.call_failure", data:
                waited = time.time() - datetime.fromisoformat(event["timestamp"]).timestamp()
                errors.append(Error(data.get("errorMessage", ""), data.get("statusCode"), waited))
            case "model.call_start", _ if errors:
                errors[-1] = errors[-1]._replace(seconds=0)
            case "session.error", data:
                # It words a spent quota as it does a rate limit.
                words = "\n".join([data.get("message", ""), *(each.words for each in errors[-1:])])
                errors.append(Error(words, data.get("statusCode")))
            case "model.call_finished", {"outcome": "success"}:
                errors = []
    if ended and not errors and '"model.call_start"' not in stdout:
        errors = [Error(stderr)]
    return failure_of("copilot", errors, ended)
