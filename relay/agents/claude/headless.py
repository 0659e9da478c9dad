"""Claude Code on call. Read-only, it has three tools, and none of its owner's additions."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from relay.agents import readiness
from relay.agents import state_files as small_files
from relay.agents.json_settings import JsonSettings
from relay.agents.models.thinking import answer_in
from relay.agents.provider_errors import Error, failure_of, signed_out
from relay.agents.responder.adapter import Failure, Usage
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation, NotReadOnly, Said, events, inspected, located, marked

_READ_ONLY = [
    "--tools=Read,Grep,Glob",
    "--permission-mode=dontAsk",
    # No hooks, plugins, skills or custom agents.
    "--safe-mode",
    "--strict-mcp-config",
]
# It holds the tools to their folders, and loads no settings, which could add others.
_RESTRICTED = "--restricted"
# Of its owner's settings, those that say which model it uses and how it signs in.
_CARRIED = re.compile(r"env|model\w*|effortLevel|alwaysThinkingEnabled|apiKeyHelper|(aws|gcp|forceLogin)\w+")
# Or it would replace a model that is old, busy or refused.
_EXACT = {"CLAUDE_CODE_NO_MODEL_FALLBACK": "1", "CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP": "1"}
_SIGN_IN = re.compile(r"apiKeyHelper|ANTHROPIC_|CLAUDE_CODE_(USE|OAUTH)_")
_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def _refusals(settings: JsonSettings, base: Path, copy: Copy) -> Iterator[str]:
    """Its rules against reading, and each again for the copy. `base` is where a leading / starts."""
    for rule in (*settings.get(["permissions", "deny"], list), *settings.get(["permissions", "ask"], list)):
        yield rule
        if found := re.fullmatch(r"Read\((//|~/|/)(.*)\)", str(rule)):
            start = {"//": Path("/"), "~/": Path.home(), "/": base}[found[1]].resolve()
            yield f"Read(/{copy.place(start / found[2]).as_posix()})"
            above, deep, below = found[2].partition("**")
            if deep and copy.readable.folder.is_relative_to(start / above):
                yield f"Read(/{copy.project.as_posix()}/**{below})"
        elif found := re.fullmatch(r"Read\((?:\./)?(.*)\)", str(rule)):
            yield f"Read(/{copy.place(copy.readable.folder / found[1]).as_posix()})"


def _held_to(copy: Copy) -> list[str]:
    own, folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"), copy.readable.folder
    owners = JsonSettings(own / "settings.json")
    refusals = [*_refusals(owners, own, copy)]
    for name in ("settings.json", "settings.local.json"):
        refusals += _refusals(JsonSettings(folder / ".claude" / name), folder, copy)
    carried = {key: value for key, value in owners.get([], dict).items() if _CARRIED.fullmatch(key)}
    # A file that it cannot read, because `env` may hold a key.
    path = copy.root.with_name("claude.json")
    small_files.write(path, carried | {"permissions": {"deny": refusals}})
    told = f"--append-system-prompt={copy.note}"
    return [_RESTRICTED, f"--settings={path}", f"--add-dir={copy.outside}", told]


def invocation(
    conversation: str | None,
    allow_writes: bool,
    files: Path | None,
    copy: Copy | None = None,
    model: str | None = None,
) -> Invocation:
    program = located("claude")
    if not allow_writes:
        known = inspected([program, "--help"])
        for flag in (each.partition("=")[0] for each in (*_READ_ONLY, _RESTRICTED)):
            if flag not in known:
                raise NotReadOnly(f"This Claude Code lacks {flag}, which read-only needs. Update it.")
    rights = ["--permission-mode=acceptEdits"] if allow_writes else _READ_ONLY
    if copy:
        rights = [*rights, *_held_to(copy)]
    if files:
        rights = [*rights, f"--add-dir={files}"]
    resuming = [f"--resume={conversation}"] if conversation else []
    # Plain JSON changes its shape with the owner's `verbose` setting.
    command = [program, "--print", "--output-format=stream-json", "--verbose", *rights, *resuming]
    return Invocation([*command, f"--model={model}"], _EXACT) if model else Invocation(command)


def check(model: str | None) -> None:
    # It is asked elsewhere, so it misses a sign-in that the project's settings hold.
    projects = (each.read_text(errors="replace") for each in Path(".claude").glob("settings*.json"))
    if "ANTHROPIC_CUSTOM_HEADERS" in os.environ or any(map(_SIGN_IN.search, projects)):
        return
    status = readiness.asked("claude", "auth", "status")
    if '"loggedIn": false' in status and '"apiProvider": "firstParty"' in status:
        raise signed_out("claude")


def said(output: str) -> Said:
    """At its output limit it tells the model to go on, and its result has only the last part."""
    stream = [each for each in events(output) if not each.get("parent_tool_use_id")]
    result = [each for each in stream if each["type"] == "result"][-1]
    earlier, latest = "", ""
    for event in stream:
        if event["type"] == "user":
            if _is_about_the_limit(event):
                earlier += latest
            elif earlier:
                earlier += f"{latest}\n\n"
            latest = ""  # Otherwise, what came before a tool's call was not the answer.
        elif event["type"] == "assistant" and not event.get("error"):
            latest += _text(event)
    last = latest if earlier else result.get("result") or ""
    cut = result.get("stop_reason") in ("max_tokens", "model_context_window_exceeded", "refusal")
    return Said(
        marked(answer_in(earlier + last), cut),
        result["session_id"],
        result["is_error"],
        _usage(stream, result),
    )


def _usage(stream: list[dict[str, Any]], result: dict[str, Any]) -> Usage:
    answers = [each["message"] for each in stream if each["type"] == "assistant" and not each.get("error")]
    tokens = result.get("usage", {})
    # Its total is the whole conversation's, and it guesses the price of a model that it does not know.
    by_model = result.get("model_usage_since_last_result", {}).values()
    is_priced = by_model and all(each.get("costBasis") != "unknown" for each in by_model)
    return Usage(
        answers[-1].get("model") if answers else None,
        input_tokens=sum(tokens.get(each) or 0 for each in _INPUT) if tokens else None,
        output_tokens=tokens.get("output_tokens"),
        cost_usd=sum(each.get("costUSD", 0) for each in by_model) if is_priced else None,
    )


def was_replaced(model: str, output: str) -> bool:
    """As it is when settings do not list it among the available models."""
    return any(each.get("type") == "system" and "model_restriction" in each for each in events(output))


def failure(stdout: str, stderr: str, ended: bool) -> Failure | None:
    errors: list[Error] = []
    for event in events(stdout):
        match event:
            case {"parent_tool_use_id": str()}:
                pass
            case {"type": "system", "subtype": "api_retry", "error": str(code), "retry_delay_ms": delay}:
                errors.append(Error(code, event.get("error_status"), delay / 1000))
            case {"type": "assistant", "error": str(code)}:
                errors.append(Error(f"{code}: {_text(event)}", event.get("api_error_status")))
            case {"type": "assistant"}:
                errors = []
    return failure_of("claude", errors, ended)


def _text(event: dict[str, Any]) -> str:
    content = event["message"]["content"]
    return content if isinstance(content, str) else "".join(each.get("text", "") for each in content)


def _is_about_the_limit(event: dict[str, Any]) -> bool:
    """Known by what it is not, so that new wording may repeat a passage, and never loses one."""
    return bool(event.get("isSynthetic")) and "hook feedback" not in _text(event)
