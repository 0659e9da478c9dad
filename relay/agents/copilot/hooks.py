"""How Copilot CLI's hooks speak. An event does not name itself, so each command ends with its moment."""

from __future__ import annotations

from relay.agents.event import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from relay.agents.adapters import Say
    from relay.agents.event import Moment

SESSION_VARIABLE = "COPILOT_AGENT_SESSION_ID"
MOMENTS: dict[str, Moment] = {
    "sessionStart": "start",
    "userPromptSubmitted": "prompt",
    "postToolUse": "tool",
    "postToolUseFailure": "tool",
    "preCompact": "compact",
    "agentStop": "stop",
    "sessionEnd": "end",
}


def understand(given: Mapping[str, Any], flags: list[str]) -> Event | None:
    if given.get("parentAgentId"):
        return None
    moment: Any = flags[0]
    return Event(moment, given["sessionId"], given["cwd"], given)


def say(event: Event, text: str) -> None:
    import json

    answer = {"decision": "block", "reason": text} if event.moment == "stop" else {"additionalContext": text}
    print(json.dumps(answer), flush=True)


def wake(event: Event, deliver: Callable[[Say], None]) -> int:
    """The extension makes a prompt of this, and the hook of that prompt delivers."""
    from relay.agents.hook_text import WAKE

    print(WAKE, end="", flush=True)
    return 0


def session_of_call(params: dict[str, Any]) -> str | None:
    return None


def terminal_of(session: str) -> int:
    """After `/new`, the old session stays in the same process, and no hook says that it was left."""
    from relay.agents import processes

    return int(processes.agent()[0])
