"""OpenCode needs one file of ours, a plugin, which adds the MCP server too. No file of the user's changes."""

import json
from importlib.resources import files
from pathlib import Path

from relay.agents import repository
from relay.agents.adapters import ON_CALL_VARIABLE, SERVER, Change, Launch
from relay.agents.opencode.hooks import SESSION_ARGUMENT, SESSION_VARIABLE
from relay.agents.settings_entries import ALLOWED_TOOLS
from relay.agents.settings_text import text_of
from relay.client.errors import RelayError

PROGRAM = "opencode"
CAN_WAKE = True

_PLUGIN = f".opencode/plugins/{SERVER}.js"
_HEADING = "// Written by `relay connect opencode`"


def _plugin(folder: Path) -> Path:
    return folder / _PLUGIN


def _is_ours(path: Path) -> bool:
    return _HEADING in (text_of(path) or "")


def connected(folder: Path, launch: Launch, wake: bool) -> list[Change]:
    path = _plugin(folder)
    if text_of(path) and not _is_ours(path):
        raise RelayError(
            f"{path} is a plugin that `relay connect` did not write. Rename it, and repeat this."
        )
    setup = {
        "hook": launch.hook,
        "bridge": launch.bridge,
        "wake": wake,
        "server": SERVER,
        "allowedTools": ALLOWED_TOOLS,
        "onCallVariable": ON_CALL_VARIABLE,
        "sessionVariable": SESSION_VARIABLE,
        "sessionArgument": SESSION_ARGUMENT,
    }
    code = files(__package__).joinpath("plugin.js").read_text(encoding="utf-8")
    heading = f"{_HEADING}, for this machine alone. The next one overwrites any edit."
    return [
        Change(path, f"{heading}\nconst SETUP = {json.dumps(setup, indent=2)};\n\n{code}"),
        *repository.excluding(folder, PROGRAM, [_PLUGIN]),
    ]


def removed(folder: Path, elsewhere: list[Path]) -> list[Change]:
    included = repository.no_longer_excluding(folder, PROGRAM, [_PLUGIN], elsewhere)
    return [Change(_plugin(folder), None), *included] if _is_ours(_plugin(folder)) else included


def problems(folder: Path) -> list[str]:
    """OpenCode asks for no trust before it loads a plugin."""
    return []
