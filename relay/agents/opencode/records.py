"""What OpenCode leaves out of its output: which model answered, and why version 2 is waiting."""

import json
import os
import sqlite3
from contextlib import closing, suppress
from typing import Any

from relay.agents.opencode.on_call import own_folder

# Of version 2, and of version 1.
_TABLES = ("session_message", "message")


def _first(condition: str, value: str) -> dict[str, Any]:
    """A message, or nothing. Asking OpenCode itself would take seconds."""
    path = own_folder("XDG_DATA_HOME", ".local/share") / (os.environ.get("OPENCODE_DB") or "opencode.db")
    for table in _TABLES:
        with (
            suppress(sqlite3.Error, ValueError, TypeError),
            closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=1)) as database,
        ):
            (data,) = database.execute(f"SELECT data FROM {table} WHERE {condition}", [value]).fetchone()
            return {**json.loads(data)}
    return {}


def message(message_id: str) -> dict[str, Any]:
    return _first("id = ?", message_id)


def has_answer(session: str) -> bool:
    return bool(_first("session_id = ? AND json_extract(data, '$.tokens') IS NOT NULL", session))


def model(message_id: str) -> str | None:
    """As `--model` takes it."""
    match message(message_id):
        case {"model": {"providerID": provider, "id": name}} | {"providerID": provider, "modelID": name}:
            return f"{provider}/{name}"
    return None
