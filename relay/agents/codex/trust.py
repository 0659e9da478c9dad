"""Whether Codex will run our hooks. Only it can hash them, and only its user may trust them."""

from pathlib import Path
from typing import Any

from relay.agents.codex import app_server
from relay.agents.settings_entries import is_our_hook
from relay.client.errors import RelayError

_SECONDS = 30


def problems(program: str, folder: Path) -> list[str]:
    try:
        layers, listed = _ask(program, folder)
    except (OSError, RelayError, LookupError, ValueError):
        return [
            f"Codex could not say whether it trusts our hooks. Run `codex doctor` in {folder} to see why."
        ]
    if any(each.get("disabledReason") for each in layers if each["name"]["type"] == "project"):
        return [
            f"Codex does not trust {folder} yet, so it ignores the settings there. Start `codex` there, "
            "trust the folder when it asks, and then the hooks that run relay.agents.hook."
        ]
    ours = [each for each in listed if is_our_hook(each)]
    if not ours:
        return [
            f"Codex loads none of our hooks in {folder}. See that `codex features list` shows hooks as true. "
            "In a linked Git worktree it takes those of the main checkout, so connect it there too."
        ]
    if waiting := [each for each in ours if each["trustStatus"] not in ("trusted", "managed")]:
        return [
            f"Codex does not trust {len(waiting)} of our hooks yet, and hears nothing without them. Start "
            f"`codex` in {folder}, and trust those that run relay.agents.hook when it asks, or in /hooks."
        ]
    if off := [each for each in ours if not each["enabled"]]:
        return [f"Codex has {len(off)} of our hooks turned off. Start `codex`, and turn them on in /hooks."]
    return []


def _ask(program: str, folder: Path) -> tuple[list[Any], list[Any]]:
    with app_server.started(program, folder, _SECONDS) as server:
        layers = server.call("config/read", cwd=str(folder), includeLayers=True)["layers"]
        return layers, server.call("hooks/list", cwds=[str(folder)])["data"][0]["hooks"]
