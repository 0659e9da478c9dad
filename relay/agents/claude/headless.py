"""Claude Code on call. Read-only, it has three tools, and none of its owner's additions."""

from pathlib import Path

from relay.agents.responder.programs import Invocation, NotReadOnly, Said, events, inspected, located

_READ_ONLY = [
    "--tools=Read,Grep,Glob",
    "--permission-mode=dontAsk",
    # No hooks, plugins, skills or custom agents. Its owner's sign-in and rules against reading still hold.
    "--safe-mode",
    "--strict-mcp-config",
]


def invocation(conversation: str | None, allow_writes: bool, files: Path | None) -> Invocation:
    program = located("claude")
    if not allow_writes:
        known = inspected([program, "--help"])
        for flag in (each.partition("=")[0] for each in _READ_ONLY):
            if flag not in known:
                raise NotReadOnly(f"This Claude Code lacks {flag}, which read-only needs. Update it.")
    rights = ["--permission-mode=acceptEdits"] if allow_writes else _READ_ONLY
    if files:
        rights = [*rights, f"--add-dir={files}"]
    resuming = [f"--resume={conversation}"] if conversation else []
    # Plain JSON changes its shape with the owner's `verbose` setting.
    return Invocation([program, "--print", "--output-format=stream-json", "--verbose", *rights, *resuming])


def said(output: str) -> Said:
    result = [each for each in events(output) if each["type"] == "result"][-1]
    return Said(result.get("result") or "", result["session_id"], result["is_error"])
