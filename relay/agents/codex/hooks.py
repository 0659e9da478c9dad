"""How Codex's hooks speak."""

from __future__ import annotations

from relay.agents.event import Event, print_answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from relay.agents.adapters import Say
    from relay.agents.event import Moment

SESSION_VARIABLE = "CODEX_SESSION_ID"
MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PostToolUse": "tool",
    "Stop": "stop",
    "Interrupt": "rest",
    "SessionEnd": "end",
}
IDLE_FLAG = "--idle"


def understand(given: Mapping[str, Any], flags: list[str]) -> Event | None:
    moment = MOMENTS.get(given["hook_event_name"])
    if IDLE_FLAG in flags:
        from relay.agents.codex import daemon

        moment = None if daemon.is_headless() else "idle"
    if moment is None or given.get("agent_id"):
        return None
    return Event(moment, given["session_id"], given["cwd"], given)


say = print_answer


def wake(event: Event, deliver: Callable[[Say], None]) -> int:
    """What is queued reads as the user's own words, so it is the hook of that prompt that delivers."""
    from relay.agents.codex import daemon
    from relay.agents.hook_text import WAKE

    daemon.queue(event.session, WAKE)
    return 0


def session_of_call(params: dict[str, Any]) -> str | None:
    session = (params.get("_meta") or {}).get("sessionId")
    return session if isinstance(session, str) else None


def terminal_of(session: str) -> int | None:
    from relay.agents.codex import daemon

    return daemon.terminal_of(session)
