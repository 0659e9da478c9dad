"""`relay skill` and `relay mcp-config`, which set up an agent that `relay connect` does not know."""

from pathlib import Path
from typing import Annotated, Any, Literal

import tomlkit
import typer

from relay.agents.adapters import SERVER
from relay.agents.codex.config import allow_whole_results
from relay.cli.output import AsJson, print_json
from relay.cli.participant.actor import AsName, InRoom, chosen
from relay.client import known_relays


def skill(as_json: AsJson = False) -> None:
    """Print a SKILL.md that teaches an agent to take part."""
    text = Path(__file__).with_name("SKILL.md").read_text(encoding="utf-8")
    if as_json:
        print_json({"skill": text})
    else:
        print(text, end="")


Client = Literal["claude", "codex", "copilot", "cursor", "gemini", "opencode", "vscode"]


def _settings(client: Client, url: str, headers: dict[str, str]) -> dict[str, Any]:
    server = {"url": url, "headers": headers}
    key, entry = {
        "claude": ("mcpServers", {"type": "http", **server}),
        "codex": ("mcp_servers", {"url": url, "http_headers": headers}),
        "copilot": ("mcpServers", {"type": "http", **server, "tools": ["*"]}),
        "cursor": ("mcpServers", server),
        "gemini": ("mcpServers", {"httpUrl": url, "headers": headers}),
        "opencode": ("mcp", {"type": "remote", **server, "oauth": False}),
        "vscode": ("servers", {"type": "http", **server}),
    }[client]
    if client == "codex":
        allow_whole_results(entry)
    return {key: {SERVER: entry}}


def mcp_config(
    client: Annotated[
        Client, typer.Option("--for", case_sensitive=False, help="Whose format to print.")
    ] = "claude",
    moderator: Annotated[bool, typer.Option("--moderator", help="Let it moderate, as you may.")] = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Print the settings that an MCP client takes. They hold a key for one name."""
    me = chosen(room, name)
    known_relays.refuse_if_pinned(me.home, me.room.url)
    me = me.with_key(moderator, purpose="mcp-config --moderator" if moderator else "mcp-config")
    headers = {
        "Authorization": f"Bearer {me.credential}",
        "Relay-Room": me.room.room_id,
        "Relay-Session": me.session_id,
    }
    settings = _settings(client, f"{me.room.url}/mcp", headers)
    if client == "codex" and not as_json:
        print(tomlkit.dumps(settings), end="")
    else:
        print_json(settings)
