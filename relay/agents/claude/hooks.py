"""How Claude Code's hooks speak."""

from __future__ import annotations

import os
import sys

from relay.agents.event import Event, json_answer, print_answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from relay.agents.adapters import Say
    from relay.agents.event import Moment

SESSION_VARIABLE = "CLAUDE_CODE_SESSION_ID"
MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PostToolBatch": "tool",
    "Stop": "stop",
    "SessionEnd": "end",
}
IDLE_FLAG = "--idle"
_WAKE_STATUS = 2


def understand(given: Mapping[str, Any], flags: list[str]) -> Event | None:
    moment = MOMENTS.get(given["hook_event_name"])
    if IDLE_FLAG in flags:
        # A headless run would wait for this hook before it exits.
        moment = None if os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0" else "idle"
    # Copilot CLI runs a project's hooks for Claude Code too, and sets this for hooks alone.
    if moment is None or given.get("agent_id") or "COPILOT_PROJECT_DIR" in os.environ:
        return None
    return Event(moment, given["session_id"], os.environ.get("CLAUDE_PROJECT_DIR") or given["cwd"], given)


say = print_answer
answer_of = json_answer


def wake(event: Event, deliver: Callable[[Say], None]) -> int | None:
    said = []

    def to_stderr(text: str) -> None:
        said.append(sys.stderr.buffer.write(text.encode()))
        sys.stderr.flush()

    deliver(to_stderr)
    return _WAKE_STATUS if said else None


def session_of_call(params: dict[str, Any]) -> str | None:
    return None
