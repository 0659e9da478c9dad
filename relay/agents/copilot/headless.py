"""Copilot CLI on call. Read-only, it has three tools, and a home that has none of its owner's additions.

In that home it trusts no folder, so it loads no hooks, extensions or servers of the project's either.
"""

import re
from contextlib import suppress
from pathlib import Path

from relay.agents import state_files
from relay.agents.copilot.settings import own
from relay.agents.json_settings import JsonSettings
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
_SESSIONS = "session-state"
# They outlast the copy, and stay apart from those that its owner resumes.
_SESSIONS_ON_CALL = "council-relay-sessions"


def _home(copy: Copy) -> Path:
    """Beside the copy, where it cannot read it, because it may hold a token."""
    home = copy.root.with_name("copilot-home")
    home.mkdir(mode=0o700, exist_ok=True)
    for name, ours in (("config.json", {}), ("settings.json", _SETTINGS)):
        owners = JsonSettings(own(name)).get([], dict)
        state_files.write(home / name, {key: owners[key] for key in owners if _CARRIED.fullmatch(key)} | ours)
    (home / "copilot-instructions.md").write_text(copy.note, encoding="utf-8")
    own(_SESSIONS_ON_CALL).mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, target in ((_SESSIONS, _SESSIONS_ON_CALL), ("providers.json", "providers.json")):
        if own(target).exists():
            with suppress(FileExistsError):
                (home / name).symlink_to(own(target))
    return home


def invocation(
    conversation: str | None, allow_writes: bool, files: Path | None, copy: Copy | None = None
) -> Invocation:
    program = located("copilot")
    # Only the stream has the first parts of a long answer.
    command = [program, "--output-format=json", "--stream=on", "--no-ask-user"]
    if conversation:
        command.append(f"--resume={conversation}")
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
    return Said(
        marked(earlier or answer, bool(earlier) or _was_cut(session)), session, result["exitCode"] != 0
    )


def _was_cut(session: str) -> bool:
    """It gives up after two more tries, and says so only in its transcript."""
    for folder in (_SESSIONS_ON_CALL, _SESSIONS):
        with suppress(FileNotFoundError):
            transcript = (own(folder) / session / "events.jsonl").read_text("utf-8", "replace")
            reasons = re.findall(r'(?<!\\)"finishReason":"(\w+)"', transcript)
            return reasons[-1:] in (["length"], ["content_filter"])
    return False
