"""Opening a room in the console, as a participant that already exists."""

import html
import webbrowser
from pathlib import Path

from relay.client.connection import Connection
from relay.shared.keys import DeviceLink


def room_address(owner: Connection, room_id: str, session_id: str) -> str:
    """It works in one browser and for a few minutes, so what a browser's history keeps of it is harmless."""
    path = f"/relay/v1/rooms/{room_id}/participants/{session_id}/device-links"
    code = owner.post(path, {"moderator": True})["code"]
    return DeviceLink(owner.origin, room_id, code).text


def open_privately(address: str, file: Path) -> bool:
    """Other users can read a browser's arguments, so it is given a private file that leads to the address."""
    try:
        file.touch(0o600)
        file.write_text(
            f'<!doctype html><meta http-equiv="refresh" content="0; url={html.escape(address)}">\n'
        )
    except OSError:
        return False
    return webbrowser.open(file.absolute().as_uri())
