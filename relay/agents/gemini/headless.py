"""Gemini CLI on call. Read-only is an admin policy, because its plan mode can be left."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any
from uuid import uuid4

from relay.agents.gemini import finish
from relay.agents.json_settings import JsonSettings
from relay.agents.models.thinking import answer_in
from relay.agents.provider_errors import Error, failure_of, signed_out
from relay.agents.responder.adapter import Failure, Usage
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
_SIGN_IN = re.compile(r"GEMINI_API_KEY|GOOGLE_GE\w+|GEMINI_CLI_USE_COMPUTE_ADC|CLOUD_SHELL")
# Any other name stands for a model that it or its server chooses.
_ONE_MODEL = re.compile(r"pro|flash|flash-lite|gemini-\d.*(?<!-latest)")


def _read_only() -> list[str]:
    """Gemini CLI goes on without a policy that it cannot use, so each cause of that is ruled out here."""
    if any(SYSTEM_POLICIES.glob("*.toml")):
        raise NotReadOnly(f"Gemini CLI ignores our read-only policy while {SYSTEM_POLICIES} has its own.")
    if "," in str(_POLICY) or not _POLICY.is_file():
        raise NotReadOnly(f"Gemini CLI cannot load {_POLICY}. Install relay again, in a path with no comma.")
    # It takes an empty list of servers to mean all of them.
    no_additions = [f"--allowed-mcp-server-names={uuid4().hex}", "--extensions=none"]
    return [f"--admin-policy={_POLICY}", "--approval-mode=default", *no_additions]


def home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())


def _settings() -> list[Path]:
    paths = (
        home() / ".gemini/settings.json",
        os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or SYSTEM_POLICIES.with_name("settings.json"),
        os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
        or SYSTEM_POLICIES.with_name("system-defaults.json"),
    )
    return [*map(Path, paths)]


def _check_adds_no_folders(copy: Copy) -> None:
    """No setting of ours can take away a folder that another has added."""
    for path in _settings():
        for each in JsonSettings(path).get(["context", "includeDirectories"], list):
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
    conversation: str | None,
    allow_writes: bool,
    files: Path | None,
    copy: Copy | None = None,
    model: str | None = None,
) -> Invocation:
    resuming = [f"--resume={conversation}"] if conversation else []
    watching = [sys.executable, "-P", "-m", finish.__name__]
    command = [*watching, located("gemini"), "--output-format=stream-json", *resuming]
    if model:
        command.append(f"--model={model}")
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


def check(model: str | None) -> None:
    """A key may lie in a keychain, so it is signed out only if it has no way to sign in at all."""
    folders = (home(), Path.cwd(), *Path.cwd().parents)
    files = [each / name for each in folders for name in (".env", ".gemini/.env")]
    texts = [
        each.read_text(errors="replace") for each in files if each.is_file() and os.access(each, os.R_OK)
    ]
    has_variable = any(map(_SIGN_IN.search, [*os.environ, *texts]))
    settings = map(JsonSettings, [*_settings(), Path(".gemini/settings.json")])
    if not has_variable and not any(each.get(["security", "auth"], dict) for each in settings):
        raise signed_out("gemini")


def said(output: str) -> Said:
    text, conversation, failed, is_cut, usage = "", None, True, False, Usage()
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
            usage = _usage(event.get("stats", {}))
        elif event["type"] == finish.EVENT:
            is_cut |= event["cut"]
            usage = usage._replace(model=event["model"])
    return Said(marked(answer_in(text), is_cut), conversation, failed, usage)


def _usage(stats: dict[str, Any]) -> Usage:
    match stats:
        case {"input_tokens": int(read), "output_tokens": int(written), "total_tokens": int(total)}:
            # Only its total counts thinking.
            return Usage(input_tokens=read, output_tokens=max(written, total - read))
    return Usage()


def was_replaced(model: str, output: str) -> bool:
    """It takes a newer model for some, and an older one for a preview. No setting stops that."""
    answered = said(output).usage.model
    if not answered or not _ONE_MODEL.fullmatch(model):
        return False
    return model not in answered or ("lite" in model) != ("lite" in answered)


def failure(stdout: str, stderr: str, ended: bool) -> Failure | None:
    if not ended:
        return None  # `finish` ends its retries.
    # Once it has begun, its stderr may quote the model.
    errors = [] if '"timestamp"' in stdout else [Error(stderr)]
    for event in events(stdout):
        match event:
            case {"type": "result", "error": {"message": str(words)}}:
                errors = [Error(words)]
            case {"type": finish.EVENT, "refusals": [status, *_]}:
                errors = [Error(errors[-1].words if errors else "", status)]
    return failure_of("gemini", errors, ended)
