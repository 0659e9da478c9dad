"""How Gemini CLI's hooks speak."""

from __future__ import annotations

from relay.agents.event import Event, print_answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from relay.agents.adapters import Say
    from relay.agents.event import Moment
    from relay.agents.gemini.compaction import Transcript

SESSION_VARIABLE = None
MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "delegate",
    "AfterTool": "tool",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}
# A subagent's events look like its parent's. They are known by coming while this tool runs.
SUBAGENT_TOOL = "invoke_agent"


def understand(given: Mapping[str, Any], flags: list[str]) -> Event | None:
    moment = MOMENTS.get(given["hook_event_name"])
    is_subagent_tool = given.get("tool_name") == SUBAGENT_TOOL
    if moment is None or (moment == "delegate" and not is_subagent_tool):
        return None
    if moment == "tool" and is_subagent_tool:
        moment = "return"
    # Of a tool that failed, the model is given only the error.
    response = given.get("tool_response")
    has_failed = isinstance(response, dict) and response.get("error") is not None
    return Event(moment, given["session_id"], given["cwd"], given, is_heard=not has_failed)


def say(event: Event, text: str) -> None:
    # Gemini CLI would turn a > into &gt;. Only quoted JSON has one, and there this means the same.
    print_answer(event, text.replace(">", "\\u003e"), refusing="deny")


def wake(event: Event, deliver: Callable[[Say], None]) -> int:
    """It has no way to be woken, and so no event is `idle`."""
    return 0


def transcript() -> Transcript:
    from relay.agents.gemini.compaction import Transcript

    return Transcript()


def session_of_call(params: dict[str, Any]) -> str | None:
    return None
