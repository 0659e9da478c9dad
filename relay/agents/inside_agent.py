"""Whether a command is run by a coding agent, connected or not."""

import os

from relay.agents.adapters import ON_CALL_VARIABLE, SHELL_VARIABLES
from relay.agents.current_window import surrounding
from relay.client.home import Home

# Cursor cannot be connected, but its agent can run our commands.
_VARIABLES = (*SHELL_VARIABLES.values(), "CURSOR_AGENT", ON_CALL_VARIABLE)


def is_inside_agent() -> bool:
    return any(map(os.environ.get, _VARIABLES)) or surrounding(Home().folder) is not None
