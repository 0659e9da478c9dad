"""Whether a command is run by a coding agent, connected or not."""

import os

from relay.agents.adapters import ON_CALL_VARIABLE
from relay.agents.current_window import surrounding
from relay.client.home import Home

# What each agent sets for the commands that its model runs.
_VARIABLES = (
    "CLAUDECODE",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "COPILOT_CLI",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "OPENCODE",
    ON_CALL_VARIABLE,
)


def is_inside_agent() -> bool:

    return any(map(os.environ.get, _VARIABLES)) or surrounding(Home().folder) is not None
