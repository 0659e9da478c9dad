"""Gemini CLI on call. Read-only is an admin policy, because its plan mode can be left."""

import json
import os
import sys
from pathlib import Path
from uuid import uuid4

from relay.agents.gemini import finish
from relay.agents.json_settings import JsonSettings
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation, NotReadOnly, Said, events, located, marked
from relay.shared.errors import CommandError

_POLICY = Path(__file__).with_name("read_only.toml")
_SYSTEM = {"darwin": "/Library/Application Support/GeminiCli", "win32": r"C:\ProgramData\gemini-cli"}
SYSTEM_POLICIES = Path(_SYSTEM.get(sys.platform, "/etc/gemini-cli"), "policies")
# They outrank its owner's.
_SETTINGS_OF_COPY = {
    "advanced": {"ignoreLocalEnv": True},
    # Or it would refuse the ignored files that its owner allows.
    "context": {"fileFiltering": {"respectGitIgnore": False}},
    "hooksConfig": {"enabled": False},
    "ide": {"enabled": False},
    "skills": {"enabled": False},
    "tools": {"discoveryCommand": ""},
}
# The only settings in the copy are ours. An editor's terminal names more folders to read.
_VARIABLES_OF_COPY = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_IDE_WORKSPACE_PATH": ""}


def _read_only() -> list[str]:
    """Gemini CLI goes on without a policy that it cannot use, so each cause of that is ruled out here."""
    if any(SYSTEM_POLICIES.glob("*.toml")):
        raise NotReadOnly(f"Gemini CLI ignores our read-only policy while {SYSTEM_POLICIES} has its own.")
    if "," in str(_POLICY) or not _POLICY.is_file():
        raise NotReadOnly(f"Gemini CLI cannot load {_POLICY}. Install relay again, in a path with no comma.")
    # It takes an empty list of servers to mean all of them.
    no_additions = [f"--allowed-mcp-server-names={uuid4().hex}", "--extensions=none"]
    return [f"--admin-policy={_POLICY}", "--approval-mode=default", *no_additions]


def _check_adds_no_folders(copy: Copy) -> None:
    """No setting of ours can take away a folder that another has added."""
    for path in (
        Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini/settings.json"),
        os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or SYSTEM_POLICIES.with_name("settings.json"),
        os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
        or SYSTEM_POLICIES.with_name("system-defaults.json"),
    ):
        for each in JsonSettings(Path(path)).get(["context", "includeDirectories"], list):
            if not copy.readable.allows(copy.project / Path(os.path.expandvars(str(each))).expanduser()):
                raise CommandError(
                    f"Gemini CLI could read all of {each}, which {path} includes. "
                    "Take it out there, or give it to --allow-reading."
                )


def _including(folder: Path) -> str:
    if "," in str(folder):
        raise CommandError(f"Gemini CLI cannot be given {folder}. Use a RELAY_HOME with no comma.")
    return f"--include-directories={folder}"


def invocation(
    conversation: str | None, allow_writes: bool, files: Path | None, copy: Copy | None = None
) -> Invocation:
    resuming = [f"--resume={conversation}"] if conversation else []
    watching = [sys.executable, "-P", "-m", finish.__name__]
    command = [*watching, located("gemini"), "--output-format=stream-json", *resuming]
    if files:
        command.append(_including(files))
    if allow_writes:
        return Invocation([*command, "--approval-mode=auto_edit"])
    # In a container, it would not find the policy.
    command, variables = [*command, *_read_only()], {"GEMINI_SANDBOX": "false"}
    if not copy:
        return Invocation(command, variables)
    _check_adds_no_folders(copy)
    (copy.project / ".gemini").mkdir(exist_ok=True)
    # It loads the nearest such file above it, which is the project's if RELAY_HOME lies in that.
    if any((each / ".gemini/.env").exists() for each in copy.root.parents if each != Path.home().resolve()):
        (copy.project / ".gemini/.env").touch()
    (copy.project / ".gemini/settings.json").write_text(json.dumps(_SETTINGS_OF_COPY))
    held = [_including(copy.outside), f"--prompt={copy.note}"]
    return Invocation([*command, *held], variables | _VARIABLES_OF_COPY)


def said(output: str) -> Said:
    text, conversation, failed, is_cut = "", None, True, False
    for event in events(output):
        if event["type"] == "init":
            conversation = event["session_id"]
        elif event["type"] == "message" and event["role"] == "assistant":
            text, is_cut = text + event["content"], False
        elif event["type"] == "error":
            is_cut = True  # As when it stops a model that seems to be in a loop.
        elif event["type"] == "tool_use":
            text = ""  # What came before a tool's call was not the answer.
        elif event["type"] == "result":
            failed = event["status"] != "success"
        elif event["type"] == finish.EVENT:
            is_cut |= event["cut"]
    return Said(marked(text, is_cut), conversation, failed)
