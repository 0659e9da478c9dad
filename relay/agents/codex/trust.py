"""Whether Codex will run our hooks. Only it can hash them, and only its user may trust them."""

from pathlib import Path
from typing import Any

from relay.agents.adapters import SERVER, FirstStart
from relay.agents.codex import app_server
from relay.agents.settings_entries import is_our_hook
from relay.client.errors import RelayError

_SECONDS = 30


def problems(program: str, folder: Path) -> list[str]:
    try:
        config, listed = _ask(program, folder)
    except (OSError, RelayError, LookupError, ValueError):
        return [f"Codex cannot load its settings. Run `codex mcp list` in {folder} to see why."]
    if any(each.get("disabledReason") for each in config["layers"] if each["name"]["type"] == "project"):
        return [
            FirstStart(
                f"Codex does not trust {folder} yet, so it ignores the settings there. Start `codex` there, "
                "trust the folder when it asks, and then the hooks that run relay.agents.hook."
            )
        ]
    return [*_of_hooks(listed, folder), *_of_server(config["config"].get("mcp_servers", {}).get(SERVER, {}))]


def _of_server(server: dict[str, Any]) -> list[str]:
    table = f"[mcp_servers.{SERVER}] in Codex's config.toml"
    if server.get("enabled") is False:
        return [f"The MCP server is turned off. Remove `enabled = false` from {table}."]
    allowed = server.get("enabled_tools")
    if "reply" in (server.get("disabled_tools") or ()) or (allowed is not None and "reply" not in allowed):
        return [f"It may not reply. Remove disabled_tools and enabled_tools from {table}."]
    return []


def _of_hooks(listed: list[Any], folder: Path) -> list[str]:
    ours = [each for each in listed if is_our_hook(each)]
    if not ours:
        return [
            f"Codex loads none of our hooks in {folder}. See that `codex features list` shows hooks as true, "
            "and that .codex/hooks.json is plain JSON with no invalid entry."
        ]
    if waiting := [each for each in ours if each["trustStatus"] not in ("trusted", "managed")]:
        return [
            FirstStart(
                f"Codex does not trust {len(waiting)} of our hooks yet, and hears nothing without them. "
                f"Start `codex` in {folder}, and trust those that run relay.agents.hook when it asks, or in "
                "/hooks."
            )
        ]
    if off := [each for each in ours if not each["enabled"]]:
        return [f"Codex has {len(off)} of our hooks turned off. Start `codex`, and turn them on in /hooks."]
    return []


def _ask(program: str, folder: Path) -> tuple[Any, list[Any]]:
    with app_server.started(program, folder, _SECONDS) as server:
        config = server.call("config/read", cwd=str(folder), includeLayers=True)
        return config, server.call("hooks/list", cwds=[str(folder)])["data"][0]["hooks"]
