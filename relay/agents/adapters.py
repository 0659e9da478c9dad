"""What differs between agents. Each has a package here, with the modules `hooks` and `settings`."""

import json
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, cast

TITLES = {
    "claude": "Claude Code",
    "codex": "Codex",
    "copilot": "Copilot CLI",
    "gemini": "Gemini CLI",
    "opencode": "OpenCode",
}
# For a sentence.
ANY_AGENT = " or ".join(", ".join(TITLES).rsplit(", ", 1))

# Set for an agent that the responder runs. It is nobody's window, so its hooks and tools stay silent.
ON_CALL_VARIABLE = "COUNCIL_ON_CALL"
# Set when `relay connect` tries the hook and the bridge, which then take no name and mark nothing read.
CHECK_VARIABLE = "COUNCIL_CHECK"
# What an agent calls our MCP server.
SERVER = "council"

# `idle` is a hook that may run for hours, until it wakes the agent. `delegate` and `return` enclose a
# subagent's work, for an agent that does not say which tool calls are a subagent's. `pause` asks whether a
# stop would be held up, and spends nothing. `rest` is a stop that cannot be held up, such as an interruption.
Moment = Literal["start", "prompt", "tool", "delegate", "return", "pause", "stop", "rest", "idle", "end"]
Say = Callable[[str], None]


class Event(NamedTuple):
    moment: Moment
    # The agent's own id for the conversation.
    session: str
    folder: str
    given: Mapping[str, Any]
    # False if the agent would drop whatever its hook says now.
    is_heard: bool = True


class Hooks(Protocol):
    """How an agent's hooks speak. It is loaded after every tool call, so it must import little.

    Where a daemon runs them, they also have `terminal_of(session)`: the id of the process that shows it.
    """

    # The variable that names the session to the commands that the model runs.
    SESSION_VARIABLE: str | None

    def understand(self, given: Mapping[str, Any], flags: list[str]) -> Event | None:
        """None for what is none of our business, such as a subagent's event."""

    def say(self, event: Event, text: str) -> None:
        """Put it before the model. At a stop, that keeps the agent going."""

    def wake(self, event: Event, deliver: Callable[[Say], None]) -> int | None:
        """Start a turn and give the exit status, or else None. `deliver` suits a wake that can carry data."""

    def session_of_call(self, params: dict[str, Any]) -> str | None:
        """The session that an MCP call says that it comes from."""


class Launch(NamedTuple):
    """The commands that an agent's settings must name."""

    hook: list[str]
    bridge: list[str]


class Installed(NamedTuple):
    """The commands that its settings do name, as the agent would start them."""

    hook: list[str]
    bridge: list[str]
    # The whole environment of each. None if the agent passes on its own.
    hook_env: Mapping[str, str] | None = None
    bridge_env: Mapping[str, str] | None = None


class Change(NamedTuple):
    path: Path
    # None removes the file.
    text: str | None


class Settings(Protocol):
    """Where an agent's configuration lives. These only read, and give each file as it should become.

    Where asking the agent itself is slow, they also have `refusals(folder)`: problems for `--check` alone.
    Where the agent locks them to save them, they have that lock as `locked()`. If a worktree reads the main
    checkout's, they have `READS_MAIN_CHECKOUT = True`.
    """

    PROGRAM: str
    CAN_WAKE: bool

    def connected(self, folder: Path, launch: Launch, wake: bool) -> list[Change]: ...

    def removed(self, folder: Path, elsewhere: list[Path]) -> list[Change]:
        """`elsewhere` are the other connected folders, which keep what they share with this one."""

    def installed(self, folder: Path) -> Installed | None:
        """None if our entries are not in the settings that the agent reads there."""

    def problems(self, folder: Path) -> list[str]:
        """What would keep right settings from working, each with how to mend it."""


def hooks_of(agent: str) -> Hooks:
    return cast(Hooks, import_module(f"relay.agents.{agent}.hooks"))


def settings_of(agent: str) -> Settings:
    return cast(Settings, import_module(f"relay.agents.{agent}.settings"))


def print_answer(event: Event, text: str, *, refusing: str = "block") -> None:
    """The JSON that the hooks of Claude Code, Codex and Gemini CLI share."""
    context = {"hookEventName": event.given["hook_event_name"], "additionalContext": text}
    keeping = {"decision": refusing, "reason": text}
    print(json.dumps(keeping if event.moment == "stop" else {"hookSpecificOutput": context}), flush=True)
