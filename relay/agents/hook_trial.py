"""What the hook does when `relay connect --check` runs it. It takes no name, and shows no message."""

import json
from pathlib import Path

from relay.agents import setups
from relay.agents.adapters import hooks_of


def answer(agent: str, home: Path) -> int:
    """Say whom the hook would hear for in this folder."""
    hooks_of(agent)
    setup = setups.find(home, agent, Path.cwd())
    print(json.dumps(setup and [setup.room_id, setup.name]))
    return 0
