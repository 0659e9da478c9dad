"""An agent's event, and a hook's answer to it. Every hook loads this, so it imports next to nothing."""

from __future__ import annotations

# Not `typing`'s own, which takes as long to import as Python does to start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Literal

    # `idle` is a hook that may run for hours, until it wakes the agent. `delegate` and `return` enclose a
    # subagent's work, for an agent that does not say which tool calls are a subagent's. `pause` asks whether
    # a stop would be held up, and spends nothing. `rest` is a stop that cannot be held up: an interruption.
    # `compact` is a compaction at which the model cannot be told anything.
    Moment = Literal[
        "start", "prompt", "tool", "delegate", "return", "compact", "pause", "stop", "rest", "idle", "end"
    ]

# Set for an agent that the responder runs. It is nobody's window, so its hooks and tools stay silent.
ON_CALL_VARIABLE = "COUNCIL_ON_CALL"
# Set when `relay connect` tries the hook and the bridge, which then take no name and mark nothing read.
CHECK_VARIABLE = "COUNCIL_CHECK"
# A listener touches its window's news each second. After this long without, it is gone.
NEWS_KEEPS_SECONDS = 5


class Event:
    def __init__(
        self, moment: Moment, session: str, folder: str, given: Mapping[str, Any], is_heard: bool = True
    ) -> None:
        self.moment = moment
        # The agent's own id for the conversation.
        self.session = session
        self.folder = folder
        self.given = given
        # False if the agent would drop whatever its hook says now.
        self.is_heard = is_heard


def json_answer(event: Event, text: str, *, refusing: str = "block") -> str:
    """The JSON that the hooks of Claude Code, Codex and Gemini CLI share."""
    import json

    context = {"hookEventName": event.given["hook_event_name"], "additionalContext": text}
    keeping = {"decision": refusing, "reason": text}
    return json.dumps(keeping if event.moment == "stop" else {"hookSpecificOutput": context})


def print_answer(event: Event, text: str, *, refusing: str = "block") -> None:
    print(json_answer(event, text, refusing=refusing), flush=True)
