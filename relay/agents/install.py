"""Putting our hooks and MCP server into an agent's settings, and taking them out again."""

import difflib
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from relay.agents import setups, window_names, windows
from relay.agents.adapters import Change, settings_of
from relay.agents.settings_text import text_of
from relay.client.errors import RelayError

_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|\w+|\s+|.')


def _needed(changes: Sequence[Change]) -> list[Change]:
    return [each for each in changes if text_of(each.path) != each.text]


def to_connect(home: Path, agent: str, folder: Path, wake: bool) -> list[Change]:
    return _needed(settings_of(agent).connected(folder, setups.launch(home, agent), wake))


def to_remove(home: Path, agent: str, folder: Path) -> list[Change]:
    elsewhere = [
        Path(each.folder) for each in setups.load(home) if each.agent == agent and each.folder != str(folder)
    ]
    return _needed(settings_of(agent).removed(folder, elsewhere))


def difference(change: Change) -> list[str]:
    """Only what is added or removed, and nothing beside it: the user's own entries may hold secrets."""
    before, after = (text_of(change.path) or "").splitlines(), (change.text or "").splitlines()
    lines = [f"{change.path}:"]
    for kind, start, end, new_start, new_end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            old, new = (
                _TOKEN.findall("\n".join(each)) for each in (before[start:end], after[new_start:new_end])
            )
            for edit, first, last, new_first, new_last in difflib.SequenceMatcher(
                None, old, new
            ).get_opcodes():
                for sign, tokens in (("-", old[first:last]), ("+", new[new_first:new_last])) * (
                    edit != "equal"
                ):
                    lines += (f"{sign} {each}" for each in "".join(tokens).splitlines() if each.strip(" \t,"))
    return lines


def apply(changes: Sequence[Change]) -> None:
    for change in changes:
        try:
            _apply(change.path.resolve(), change.text)  # Settings are often links into a folder of dotfiles.
        except OSError as error:
            raise RelayError(
                f"Cannot write {change.path}: {error.strerror}. Mend that, and repeat this."
            ) from None


def _apply(path: Path, text: str | None) -> None:
    if text is None:
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    try:
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)
        draft.write_bytes(text.encode())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def close_windows(home: Path, agent: str, folder: Path) -> None:
    for window in windows.every(home):
        if (window["agent"], window["folder"]) == (agent, str(folder)) and window["open"]:
            with suppress(RelayError):
                window_names.close(windows.place_of(home, window))
