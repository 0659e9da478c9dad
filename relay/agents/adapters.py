"""What differs between agents. Each has a package here, with the modules `hooks` and `settings`."""

from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from relay.agents.event import CHECK_VARIABLE as CHECK_VARIABLE
from relay.agents.event import ON_CALL_VARIABLE as ON_CALL_VARIABLE
from relay.agents.event import Event as Event

TITLES = {
    "claude": "Claude Code",
    "codex": "Codex",
    "copilot": "Copilot CLI",
    "gemini": "Gemini CLI",
    "opencode": "OpenCode",
}
# What each sets for the commands that its model runs, connected or not.
SHELL_VARIABLES = {
    "claude": "CLAUDECODE",
    "codex": "CODEX_THREAD_ID",
    "copilot": "COPILOT_CLI",
    "gemini": "GEMINI_CLI",
    "opencode": "OPENCODE",
}
# For a sentence.
ANY_AGENT = " or ".join(", ".join(TITLES).rsplit(", ", 1))

# What an agent calls our MCP server.
SERVER = "council"
# The bridge answers this tool itself, as a hook would. It is not listed, so no model is offered it.
HOOK_TOOL = "hook"

Say = Callable[[str], None]


class Hooks(Protocol):
    """How an agent's hooks speak. It is loaded after every tool call, so it imports as `event.py` does.

    Where a daemon runs them, they also have `terminal_of(session)`: the id of the process that shows it.
    Where a hook can call `HOOK_TOOL`, they have `answer_of(event, text)`: what `say` would print.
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


class FirstStart(str):
    """A problem that is no fault: a step that its user takes when they first start the agent."""


class Settings(Protocol):
    """Where an agent's configuration lives. These only read, and give each file as it should become.

    Where asking the agent itself is slow, they also have `refusals(folder)`: problems for `--check` alone.
    Where the agent locks them to save them, they have that lock as `locked()`. If a worktree reads the main
    checkout's, they have `READS_MAIN_CHECKOUT = True`. If a deeper folder may not read them, they have
    `is_read_below(folder)`. If all folders share what wakes it, they have `waking(launch, wanted)`, which
    gives those files, and `WAKE_WARNING`.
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
