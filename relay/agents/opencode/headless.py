"""OpenCode on call, in whichever version is installed now."""

from pathlib import Path

from relay.agents.opencode import on_call_1, on_call_2, version
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation, Said, events, located, marked


def invocation(
    conversation: str | None, allow_writes: bool, files: Path | None, copy: Copy | None = None
) -> Invocation:
    resuming = [f"--session={conversation}"] if conversation else ["--title=On call"]
    command = [located("opencode"), "run", "--format=json", *resuming]
    if version.is_second(version.of(command[0])):
        return on_call_2.invocation(command, conversation, allow_writes, files, copy)
    return on_call_1.invocation(command, allow_writes, files, copy)


def said(output: str) -> Said:
    texts: list[str] = []
    conversation, failed, before = None, False, ""
    reason: str | None = "stop"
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
        elif event["type"] == "error":
            failed = True
    return Said(marked(before + "\n\n".join(texts), reason != "stop"), conversation, failed)
