"""How OpenCode's hooks speak. It has none of its own, so our plugin runs ours and reads plain text."""

from __future__ import annotations

import sys

from relay.agents.event import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from relay.agents.adapters import Say

SESSION_VARIABLE = "COUNCIL_SESSION"
# The plugin adds it to each call of our tools, since all sessions of a process share one MCP server.
SESSION_ARGUMENT = "council_session"


def understand(given: Mapping[str, Any], flags: list[str]) -> Event | None:
    return Event(given["moment"], given["session"], given["folder"], given)


def say(event: Event, text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()


def wake(event: Event, deliver: Callable[[Say], None]) -> int:
    """The plugin makes a prompt of this, and the hook of that prompt delivers."""
    from relay.agents.hook_text import WAKE

    say(event, WAKE)
    return 0


def session_of_call(params: dict[str, Any]) -> str | None:
    """It takes the argument out, because the relay's tools do not know it."""
    session = (params.get("arguments") or {}).pop(SESSION_ARGUMENT, None)
    return session if isinstance(session, str) else None
