"""OpenCode on call, in whichever version is installed now."""

import re
import time
from datetime import datetime
from pathlib import Path
from typing import Any

from relay.agents.models.thinking import answer_in
from relay.agents.opencode import on_call_1, on_call_2, records, version
from relay.agents.provider_errors import TRIES, Error, failure_of
from relay.agents.responder.adapter import Failure, Usage
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation, Said, events, located, marked
from relay.shared.errors import CommandError

# Version 1's log, in which a value's line ends are escaped.
_REFUSED = re.compile(
    r'^timestamp=([\d:.TZ-]+) level=ERROR run=\w+ message="stream error" '
    r'(?:\S+ )*?small=false (?:\S+ )*?mode=primary error[\w.]*="(?:AI_APICallError|AI_RetryError)(.*)',
    re.MULTILINE,
)
_FAILED = re.compile(r"^timestamp=\S+ level=ERROR run=\w+ message=failed (.*?) cause=", re.MULTILINE)


def invocation(
    conversation: str | None,
    allow_writes: bool,
    files: Path | None,
    copy: Copy | None = None,
    model: str | None = None,
) -> Invocation:
    resuming = [f"--session={conversation}"] if conversation else ["--title=On call"]
    command = [located("opencode"), "run", "--format=json", *resuming]
    if model:
        command.append(f"--model={model}")
    if version.is_second(version.of(command[0])):
        return on_call_2.invocation(command, conversation, allow_writes, files, copy)
    return on_call_1.invocation(command, allow_writes, files, copy)


def check(model: str | None) -> None:
    """It has models that need no account, so it is never known to be signed out."""
    if model and not re.fullmatch(r"[^/]+/.+", model):
        raise CommandError("Name OpenCode's model as opencode:PROVIDER/MODEL. `opencode models` lists them.")


def said(output: str) -> Said:
    texts: list[str] = []
    conversation, failed, before = None, False, ""
    reason: str | None = "stop"
    usage, message, was_too_long = Usage(), None, False
    for event in events(output):
        conversation = event.get("sessionID", conversation)
        if event["type"] == "step_start":
            # Only the last step holds the answer, unless it goes on from one that was cut.
            before = before + "\n\n".join(texts) if reason == "length" else ""
            texts, failed, reason = [], False, None
        elif event["type"] == "text":
            texts.append(event["part"]["text"])
        elif event["type"] == "step_finish":
            reason = event["part"]["reason"]
            usage, message = usage.plus(_usage(event["part"])), event["part"].get("messageID")
        elif event["type"] == "error":
            failed = True
            was_too_long |= _is_overflow(event) and not message
    usage = usage._replace(model=message and records.model(message))
    text = marked(answer_in(before + "\n\n".join(texts)), reason != "stop")
    return Said(text, conversation, failed or was_too_long, usage)


def _usage(step: dict[str, Any]) -> Usage:
    """It gives a cost of 0 where it knows no price."""
    match step.get("tokens"):
        case {"input": read, "output": written, "reasoning": thought, "cache": dict(cache)}:
            return Usage(None, None, read + sum(cache.values()), written + thought, step.get("cost") or None)
    return Usage()


def _is_overflow(event: dict[str, Any]) -> bool:
    return bool(event["type"] == "error" and event["error"].get("name") == "ContextOverflowError")


def failure(stdout: str, stderr: str, ended: bool) -> Failure | None:
    stream = [each for each in events(stdout) if "type" in each]
    if stream and (_is_overflow(stream[0]) or sum(map(_is_overflow, stream)) >= TRIES):
        # Version 1 would answer a summary of the question, or make summaries for ever.
        return failure_of("opencode", [Error("ContextOverflowError")], ended=True)
    match stream[-1:]:
        case [{"type": "error", "error": error}] if ended:
            # Only the log says what an unknown error was.
            logged = _FAILED.findall(stderr)[-1:] if error.get("name") == "UnknownError" else []
            errors = [_error(error, *logged)]
        case [{"type": "step_start", "part": {"messageID": message}}] if retry := records.message(
            message
        ).get("retry"):
            waiting = _error(retry["error"])._replace(seconds=retry["at"] / 1000 - time.time())
            errors = [waiting] * (retry["attempt"] - 1)
        case last:
            since = last[0]["timestamp"] / 1000 if last else 0
            logged = [
                (datetime.fromisoformat(at).timestamp(), words) for at, words in _REFUSED.findall(stderr)
            ]
            errors = [Error(words, seconds=time.time() - at) for at, words in logged if at > since]
    return failure_of("opencode", errors, ended)


def _error(error: dict[str, Any], *more: str) -> Error:
    """In the form of either version."""
    data = error.get("data", error)
    body = data.get("responseBody") or data.get("response", {}).get("body")
    words = [error.get("name"), data.get("message"), body, *more]
    return Error(" ".join(map(str, filter(None, words))), data.get("statusCode") or data.get("status"))
