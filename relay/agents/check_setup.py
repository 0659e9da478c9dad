"""Trying each link of the chain from the relay to an agent's model."""

import json
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from relay.agents import install, setups, state_files, windows
from relay.agents.adapters import TITLES, settings_of
from relay.agents.hook import failure_file
from relay.agents.setups import Setup
from relay.client import Participant, RelayError

_SECONDS = 20
_RECENT_SECONDS = 3600


class Finding(NamedTuple):
    link: str
    ok: bool
    text: str


def check(home: Path, setup: Setup) -> Iterator[Finding]:
    links: dict[str, Callable[[Path, Setup], str]] = {
        "room": _room,
        "agent": _agent,
        "settings": _settings,
        "tools": _tools,
        "hook": _hook,
    }
    for link, try_it in links.items():
        try:
            yield Finding(link, True, try_it(home, setup))
        except RelayError as error:
            yield Finding(link, False, " ".join([str(error), *getattr(error, "__notes__", ())]))


def _room(home: Path, setup: Setup) -> str:
    me = Participant.load(setup.name, room=setup.room_id, home=home)
    me.unread(limit=1)
    paused = " It is paused, so agents hear nothing new." * me.room.rules().paused
    return f"{me.name} is in {me.room.name}, on {me.room.url}.{paused}"


def _agent(home: Path, setup: Setup) -> str:
    program = settings_of(setup.agent).PROGRAM
    if not (found := shutil.which(program)):
        raise RelayError(f"`{program}` is not on PATH. Install {TITLES[setup.agent]}.")
    return f"{TITLES[setup.agent]} is {found}."


def _settings(home: Path, setup: Setup) -> str:
    folder = Path(setup.folder)
    if stale := install.to_connect(home, setup.agent, folder, bool(setup.wakes_per_hour)):
        again = f"relay connect {setup.agent}"
        raise RelayError(
            f"Our entries in {stale[0].path} are missing or out of date. Run `{again}` in {folder}."
        )
    if problems := settings_of(setup.agent).problems(folder):
        raise RelayError(" ".join(problems))
    return "They name the hooks and the MCP server."


def _tools(home: Path, setup: Setup) -> str:
    """It also leaves the bridge its answers for a start during an outage."""
    client = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "relay", "version": "0"},
    }
    requests: list[Any] = [{"method": "initialize", "params": client}, {"method": "tools/list"}]
    lines = "".join(json.dumps(each | {"jsonrpc": "2.0", "id": each["method"]}) + "\n" for each in requests)
    output = _run(setups.launch(home, setup.agent).bridge, setup, lines)
    answers = {each["id"]: each for each in map(json.loads, output.splitlines())}
    if failed := [each["error"]["message"] for each in answers.values() if "error" in each]:
        raise RelayError(failed[0])
    if not (tools := answers.get("tools/list", {}).get("result", {}).get("tools")):
        raise RelayError("The MCP server starts, but offers no tools. Mend the room first.")
    return f"The MCP server starts, and offers {len(tools)} tools."


def _hook(home: Path, setup: Setup) -> str:
    failure = state_files.read(failure_file(home, setup.agent))
    own = [each for each in windows.every(home) if (each["agent"], each["folder"]) == setup[:2]]
    has_recovered = failure and any(each["entered_at"] > failure["at"] for each in own)
    if failure and not has_recovered and (age := time.time() - failure["at"]) < _RECENT_SECONDS:
        raise RelayError(f"A hook failed {age:.0f} s ago: {failure['cause']} It tries again by itself.")
    if not own:
        return f"None has run yet. Start {TITLES[setup.agent]} in this folder, and give it a prompt."
    return f"The last one ran as {own[0]['name']}."


def _run(command: list[str], setup: Setup, given: str) -> str:
    try:
        done = subprocess.run(
            command,
            input=given,
            cwd=setup.folder,
            capture_output=True,
            text=True,
            timeout=_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise RelayError(f"{error} Install the relay again, and repeat `relay connect`.") from None
    return done.stdout
