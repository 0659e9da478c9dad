"""A connected name is its window's, and its responder's only while it has no window.

The responder looks for a window and calls the relay under one lock. A new window is saved, and then waits
for that lock before it asks what is owed. So either the responder sees the window and sends nothing, or the
window sees the answer.
"""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from relay.agents import setups, state_files
from relay.client import Participant
from relay.client.errors import Unreachable
from relay.shared.names import name_key

# A hook has 10 s, and calls the relay too.
_SECONDS = 2


def setups_of(me: Participant) -> list[setups.Setup]:
    """Those that are connected under its name."""
    own = (me.room.room_id, name_key(me.name))
    return [each for each in setups.load(me.home.folder) if (each.room_id, name_key(each.name)) == own]


def lock(home: Path, session_id: str) -> FileLock:
    return FileLock(state_files.folder(home) / f"{session_id}.hand-over", mode=0o600)


def wait_for_responder(home: Path, session_id: str) -> None:
    """If it raises, the window has its name, and is told of nothing until a later hook has tried again."""
    if not Path((held := lock(home, session_id)).lock_file).exists():
        return
    with suppress(Timeout), held.acquire(_SECONDS):
        return
    raise Unreachable("The relay has yet to answer a call of this name's `relay agent`.")
