"""Our MCP server in Codex's `config.toml`. Taking it out again gives back the same bytes."""

import re
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import ParseError, TOMLKitError
from tomlkit.items import InlineTable

from relay.agents.adapters import SERVER, Change
from relay.agents.settings_entries import ALLOWED_TOOLS, is_our_server
from relay.agents.settings_text import text_of
from relay.client.errors import RelayError

_SERVERS = "mcp_servers"
_BOM = "\ufeff"
# Codex otherwise asks the model after one second, without the tools of a server that is still starting.
_GRACE = "mcp_optional_startup_grace_ms"
_GRACE_LINE = f"{_GRACE} = 10000 # Added by `relay connect`.\n"
_OUR_GRACE = re.compile(rf"^{_GRACE} = \w+ # Added by `relay connect`\.\r?\n", re.MULTILINE)
# One of our tables: its header, and up to its last value. Comments after that are about what follows.
_TABLE = rf"^\[{_SERVERS}\.{SERVER}[.\]].*(?:(?:\n[ \t\r]*(?:#.*)?)*\n[ \t]*[^\s#\[].*)*\n?"
_OUR_TABLES = re.compile(rf"{_TABLE}(?:[\r\n]*{_TABLE})*", re.MULTILINE)
# For a model that it does not know, Codex otherwise cuts the middle out of a result of 12,000 bytes.
_RESULT_LIMIT, _RESULT_TOKENS = "output_token_limit", 10_000
_OTHER_TOOLS = (
    "post",
    "ask",
    "task",
    "pin",
    "about",
    "open_council",
    "move",
    "open_round",
    "manage_round",
    "decide",
    "moderate",
)


def allow_whole_results(server: Any) -> None:
    """Codex has this setting only for each tool. One that the user gave stays."""
    server.setdefault("tools", {})
    for name in (*ALLOWED_TOOLS, *_OTHER_TOOLS):
        server["tools"].setdefault(name, {})
        server["tools"][name].setdefault(_RESULT_LIMIT, _RESULT_TOKENS)


def server(path: Path) -> Any:
    """Our entry, or None."""
    found = _parsed(path, _split(text_of(path) or "")[1]).unwrap().get(_SERVERS, {}).get(SERVER)
    return found if is_our_server(found) else None


def with_server(path: Path, launch: Mapping[str, Any], defaults: Mapping[str, Any]) -> Change:
    """`defaults` are for a new entry. After that they are the user's to change."""
    before = text_of(path)
    bom, text = _split(before or "")
    document = _parsed(path, text)
    newline = "\r\n" if "\r\n" in text else "\n"
    head = bom + _GRACE_LINE.replace("\n", newline) * (_GRACE not in document)
    servers, entry = document.get(_SERVERS, {}), {**launch, **deepcopy(dict(defaults))}
    allow_whole_results(entry)
    if SERVER in servers:
        if not is_our_server(servers[SERVER].unwrap()):
            raise RelayError(
                f"{path} already has an MCP server called {SERVER}, which `relay connect` did not add. "
                "Remove or rename it, and repeat this."
            )
        servers[SERVER].update({key: new for key, new in launch.items() if servers[SERVER].get(key) != new})
        allow_whole_results(servers[SERVER])
    elif isinstance(servers, InlineTable):
        servers[SERVER] = entry
    else:
        # Added as text, after exactly one line end, so that what was there before can be told.
        table = "\n" * (before is not None) + tomlkit.dumps({_SERVERS: {SERVER: entry}})
        return Change(path, head + text + table.replace("\n", newline))
    return Change(path, head + document.as_string())


def without_server(path: Path) -> Change:
    before = text_of(path)
    bom, text = _split(before or "")
    _parsed(path, text)  # So that an error gives the line as it is in the file.
    text = _OUR_GRACE.sub("", text)
    document = _parsed(path, text)
    if not is_our_server(document.unwrap().get(_SERVERS, {}).get(SERVER)):
        return Change(path, before and bom + text)
    del document[_SERVERS][SERVER]
    # tomlkit would keep our line end, and drop the comments that follow our table.
    cut = _cut(text)
    with suppress(TOMLKitError):
        if {_SERVERS: {}} | tomlkit.parse(cut).unwrap() == {_SERVERS: {}} | document.unwrap():
            return Change(path, bom + cut if cut or text[0] in "\r\n" else None)
    return Change(path, bom + document.as_string())


def _cut(text: str) -> str:
    while found := _OUR_TABLES.search(text):
        head, tail = text[: found.start()], text[found.end() :]
        if not tail or head.endswith(("\n\n", "\n\r\n")) or not head.strip():
            head = re.sub(r"\r?\n\Z", "", head)
        text = head + tail
    return text


def _split(text: str) -> tuple[str, str]:
    return _BOM * text.startswith(_BOM), text.removeprefix(_BOM)


def _parsed(path: Path, text: str) -> Any:
    try:
        document = tomlkit.parse(text)
        servers = document.unwrap().get(_SERVERS, {})
    except TOMLKitError as error:
        # Its own message may quote a secret.
        where = f", line {error.line}" if isinstance(error, ParseError) else ""
        cause = "That is not valid TOML" if where else "It gives a key twice"
        raise RelayError(f"{path}{where}: {cause}. Mend that, and repeat this.") from None
    if not (isinstance(servers, dict) and isinstance(servers.get(SERVER, {}), dict)):
        raise RelayError(f"{path}: {_SERVERS} must be a table of tables. Mend that, and repeat this.")
    return document
