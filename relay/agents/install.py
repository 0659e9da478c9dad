"""Putting our hooks and MCP server into an agent's settings, and taking them out again."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock

from relay.agents import settings_write, setups, state_files, window_names, windows
from relay.agents.adapters import TITLES, Change, settings_of
from relay.agents.settings_text import text_of
from relay.client.errors import RelayError

_MOST_TRIES = 20


def _needed(changes: Sequence[Change]) -> list[Change]:
    return [each for each in changes if text_of(each.path) != each.text]


def to_connect(home: Path, agent: str, folder: Path, wake: bool) -> list[Change]:
    own = settings_of(agent).connected(folder, setups.launch(home, agent), wake)
    return _needed([*own, *_shared_waking(home, agent, folder, wake)])


def to_remove(home: Path, agent: str, folder: Path) -> list[Change]:
    own = settings_of(agent).removed(folder, [Path(each.folder) for each in _others(home, agent, folder)])
    return _needed([*own, *_shared_waking(home, agent, folder, False)])


def _others(home: Path, agent: str, folder: Path) -> list[setups.Setup]:
    return [each for each in setups.load(home) if each.agent == agent and each.folder != str(folder)]


def _shared_waking(home: Path, agent: str, folder: Path, wake: bool) -> Sequence[Change]:
    if not (waking := getattr(settings_of(agent), "waking", None)):
        return ()
    wanted = wake or any(each.wakes_per_hour for each in _others(home, agent, folder))
    return list(waking(setups.launch(home, agent), wanted))


@contextmanager
def applied(home: Path, agent: str, plan: Callable[[], list[Change]]) -> Iterator[list[Change]]:
    """Make the changes, and undo them if the block fails. Call no relay inside.

    They are planned anew, since a running agent may have saved its settings since they were rehearsed.
    """
    # Two agents that are connected at once share git's exclude file.
    ours = state_files.folder(home)
    with (
        FileLock(ours / "connect.lock", mode=0o600) if ours.is_dir() else nullcontext(),
        getattr(settings_of(agent), "locked", nullcontext)(),
    ):
        seen: dict[Path, str | None] = {}
        for _ in range(_MOST_TRIES):
            changes = plan()
            seen, earlier = {each.path: text_of(each.path) for each in changes}, seen
            if seen.items() <= earlier.items():
                with settings_write.written(changes):
                    yield changes
                return
    raise RelayError(f"{TITLES[agent]} keeps saving its settings. Close it, and repeat this.")


def close_windows(home: Path, agent: str, folder: Path) -> None:
    for window in windows.every(home):
        if (window["agent"], window["folder"]) == (agent, str(folder)) and window["open"]:
            with suppress(RelayError):
                window_names.close(windows.place_of(home, window))
